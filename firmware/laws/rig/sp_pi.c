#include "sp_pi.h"

#include "sp_allocation.h"
#include "sp_pi_parameters.h"

#define POINTS (sizeof(sp_pi_data.ratio) / sizeof(sp_pi_data.ratio[0]))

static const sp_pi_parameters *const parameters = &sp_pi_data;

/* Linear between the points, and constant beyond them. */
static float interpolate(float x, const float *xs, const float *ys)
{
    size_t i = 0u;

    while ((i < (POINTS - 2u)) && (x > xs[i + 1u])) {
        i++;
    }
    const float share = sp_clamp((x - xs[i]) / (xs[i + 1u] - xs[i]), 0.0f, 1.0f);

    return ys[i] + (share * (ys[i + 1u] - ys[i]));
}

/* Sets the integral so that the first command continues the last. */
static void start(void *memory, const sp_situation *now)
{
    sp_pi_memory *pi = memory;
    const float asked = interpolate(sp_allocation_displacement_ratio(now->last), parameters->displacement_ratio,
                                    parameters->ratio);

    pi->integral = asked - now->reference - (now->gains.kp * (now->reference - now->ratio));
}

static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    sp_pi_memory *pi = memory;
    const float error = now->reference - now->ratio;
    const float asked = now->reference + (now->gains.kp * error) + pi->integral;

    for (int i = 0; i < SP_MANIPULATED; i++) {
        decision->wanted[i] = interpolate(asked, parameters->ratio, parameters->manipulated[i]);
    }
    const float left_in_table = (error > 0.0f) ? (parameters->ratio[POINTS - 1u] - asked)
                                               : (asked - parameters->ratio[0]);
    const float anti_windup = sp_clamp(left_in_table * parameters->per_fade, 0.0f,
                                       sp_allocation_anti_windup(decision->wanted, now, error));

    pi->integral += anti_windup * now->gains.ki * error;
    decision->integral = pi->integral;
}

const sp_law sp_pi_law = {start, step, false};
