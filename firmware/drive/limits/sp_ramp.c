#include "sp_ramp.h"

static const sp_ramp_parameters *const parameters = &sp_ramp_data;

float sp_ramp_direction(const sp_ramp *ramp, float wanted_rpm)
{
    return sp_direction((ramp->speed_rpm == 0.0f) ? wanted_rpm : ramp->speed_rpm);
}

float sp_ramp_launch_share(float speed_rpm)
{
    return sp_min(parameters->launch_share + (parameters->launch_gain * sp_abs(speed_rpm)), 1.0f);
}

/* In proportion to what is left, but never so slowly that it would not arrive. A smaller motor swings more slowly. */
static float easing_in(float left_rpm, float gearing)
{
    const float gain = 2.0f * parameters->easing_gain / (1.0f + gearing);
    const float step_rpm = (sp_abs(left_rpm) * gain) + parameters->least_step_rpm;

    return sp_direction(left_rpm) * sp_min(step_rpm, sp_abs(left_rpm));
}

/* A step may die away faster than it grows. With a smaller motor the vehicle swings more slowly. */
static float jerk_limited(float wanted_rpm, float last_rpm, float gearing)
{
    const float most_rise_rpm = (last_rpm < 0.0f) ? parameters->release_rpm
                                                  : (parameters->acceleration_jerk_rpm / gearing);
    const float most_fall_rpm = (last_rpm > 0.0f) ? parameters->release_rpm
                                                  : (parameters->deceleration_jerk_rpm / gearing);

    return sp_clamp(wanted_rpm, last_rpm - most_fall_rpm, last_rpm + most_rise_rpm);
}

void sp_ramp_step(sp_ramp *ramp, float wanted_rpm, float carried_rpm, sp_steps limits, sp_steps shares, float gearing)
{
    /* From here on, forward is the way that it drives. */
    const float direction = sp_ramp_direction(ramp, wanted_rpm);
    const float goal_rpm = direction * wanted_rpm;
    float speed_rpm = direction * ramp->speed_rpm;
    const float up_rpm = shares.up * parameters->acceleration_rpm * sp_ramp_launch_share(speed_rpm);
    const float down_rpm = sp_min(shares.down * parameters->deceleration_rpm, limits.down);
    const float carried = sp_clamp(direction * carried_rpm, -down_rpm, sp_clamp(limits.up, 0.0f, up_rpm));

    speed_rpm = sp_max(speed_rpm + carried, 0.0f);
    float step_rpm = sp_clamp(easing_in(goal_rpm - speed_rpm, gearing), -down_rpm, up_rpm);

    step_rpm = sp_clamp(jerk_limited(step_rpm, direction * ramp->step_rpm, gearing),
                        -parameters->deceleration_rpm - sp_min(carried, 0.0f), up_rpm - sp_max(carried, 0.0f));
    step_rpm = sp_min(step_rpm, limits.up);
    /* It passes neutral only toward a demand on the other side. */
    speed_rpm = sp_max(speed_rpm + step_rpm, sp_min(goal_rpm, 0.0f));
    if ((speed_rpm < 0.0f) && (step_rpm < -parameters->deceleration_rpm)) {
        speed_rpm = 0.0f;
    }
    ramp->speed_rpm = direction * speed_rpm;
    ramp->step_rpm = (speed_rpm == 0.0f) ? 0.0f : (direction * sp_max(step_rpm, -down_rpm));
}
