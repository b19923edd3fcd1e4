#include "sp_pi.h"

/* Linear between the points, and constant beyond them. */
static float interpolate(float x, const float *xs, const float *ys)
{
    int i = 0;

    while ((i < (SP_PI_POINTS - 2)) && (x > xs[i + 1])) {
        i++;
    }
    return ys[i] + (sp_clamp((x - xs[i]) / (xs[i + 1] - xs[i]), 0.0f, 1.0f) * (ys[i + 1] - ys[i]));
}

/* Sets the integral so that the first command continues the last. */
static void start(void *memory, const sp_situation *now)
{
    const sp_pi_design *design = &sp_pi_data;
    sp_pi_memory *pi = memory;
    const float reference = now->measurement->ratio_ref;
    const float asked = interpolate(now->last->pump_cc / now->last->motor_cc, design->displacement_ratio, design->ratio);

    pi->integral = asked - reference - (design->kp * (reference - now->ratio));
}

static void step(void *memory, const sp_situation *now, sp_command *command)
{
    const sp_pi_design *design = &sp_pi_data;
    sp_pi_memory *pi = memory;
    const float error = now->measurement->ratio_ref - now->ratio;
    const float asked = now->measurement->ratio_ref + (design->kp * error) + pi->integral;
    const bool saturated = (error > 0.0f) ? (asked >= design->ratio[SP_PI_POINTS - 1]) : (asked <= design->ratio[0]);

    if (!saturated) {
        pi->integral += design->ki_per_sample * error;
    }
    command->pump_cc = interpolate(asked, design->ratio, design->pump_cc);
    command->motor_cc = interpolate(asked, design->ratio, design->motor_cc);
    command->integral = pi->integral;
}

const sp_law sp_pi_law = {start, step};
