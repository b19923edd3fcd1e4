#include "sp_governor.h"

static const sp_governor_parameters *const parameters = &sp_governor_data;

static float excess_rpm(const sp_observer *observer, const sp_ramp *ramp, float direction)
{
    const float lagging_rpm = parameters->lag_samples * sp_abs(ramp->step_rpm);
    const float band_rpm = (parameters->band_share * sp_abs(ramp->speed_rpm)) + parameters->band_rpm;

    return (direction * (observer->motor_rpm - ramp->speed_rpm)) - (lagging_rpm + band_rpm);
}

/* Toward the knee and beyond, this gain would hunt. There it acts only while the vehicle still gains speed. */
static float pace_share(const sp_observer *observer, const sp_ramp *ramp, float direction)
{
    const float of_the_knee = sp_observer_data.per_knee * sp_abs(ramp->speed_rpm) / observer->engine_rpm;
    const float slow = parameters->per_fade * (1.0f - of_the_knee);
    const float gaining = direction * observer->acceleration_rpm / parameters->gaining_rpm;

    return sp_clamp(sp_max(slow, gaining), 0.0f, 1.0f);
}

float sp_governor_most(const sp_observer *observer, const sp_ramp *ramp, float direction, float followed, float most)
{
    const float heat = sp_clamp(parameters->per_fluidity * (observer->fluidity - 1.0f), 0.0f, 1.0f);
    const float gain = heat * pace_share(observer, ramp, direction) * parameters->gain;
    const float step_rpm = gain * excess_rpm(observer, ramp, direction);

    return (step_rpm > 0.0f) ? (followed - (step_rpm / observer->engine_rpm)) : most;
}
