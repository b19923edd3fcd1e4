#include "sp_pressure_limit.h"

#include "sp_slip.h"

static const sp_pressure_limit_parameters *const parameters = &sp_pressure_limit_data;

float sp_pressure_limit_blocked(const sp_observer *observer, float direction)
{
    const float standing = sp_max(1.0f - (sp_abs(observer->motor_rpm) / parameters->unblocked_rpm), 0.0f);

    return standing * sp_clamp((direction * observer->highest_bar / parameters->blocked_bar) - 1.0f, 0.0f, 1.0f);
}

/* From 0 to 1: cold oil hardly leaks, so with blocked wheels the pressure sums up the flow. */
static float tightness(const sp_observer *observer, float blocked)
{
    return blocked * parameters->tight_fluidity / (parameters->tight_fluidity + observer->fluidity);
}

/* The tighter the circuit, the more it goes by the pressure's rise and the less by its size, or the valve's play would
 * make it hunt. */
static float wanted_rise(const sp_observer *observer, float pressure_bar, float headroom, float blocked)
{
    const float tight = tightness(observer, blocked);
    const float rising = (pressure_bar - sp_abs(observer->pressure_bar)) / parameters->working_bar;
    const float lead = (blocked * parameters->blocked_lead) + (tight * parameters->tight_lead);
    const float nearness = sp_clamp(1.0f - headroom, 0.0f, parameters->tight_share);

    return (headroom * (1.0f - (tight * nearness))) - (lead * rising);
}

/* Gentle near the limit, and with blocked wheels all along. */
float sp_pressure_limit_step(const sp_observer *observer, float pressure_bar, float blocked, float ramp_rpm)
{
    const float headroom = sp_beyond_band(1.0f - (pressure_bar / parameters->working_bar), parameters->pressure_band);
    const float rise = wanted_rise(observer, pressure_bar, headroom, blocked);
    const float free_share = 1.0f - blocked;
    const float ample = free_share * free_share * sp_clamp(headroom, 0.0f, 1.0f);
    const float slip_rpm = parameters->working_bar * sp_slip_rpm_per_bar(observer->fluidity, observer->engine_rpm);
    const float gentle_rpm = sp_clamp(parameters->slip_gain * slip_rpm, parameters->gentle_rpm.min,
                                      parameters->gentle_rpm.max);

    return (gentle_rpm * rise) + (parameters->ample_gain * ramp_rpm * ample * ample);
}

/* While it crosses the deadband, the pump's command moves faster than the ratio. Behind a valve that opens early, that
 * gain would make a tight circuit hunt. */
float sp_pressure_limit_fine_share(const sp_observer *observer, sp_work work, float blocked)
{
    const bool crossing = (work.ratio * sp_observer_data.per_knee) < sp_allocation_data.bridge;
    const float added_gain = tightness(observer, blocked) * sp_allocation_data.deadband / sp_allocation_data.bridge;

    return (crossing && !work.stopping) ? (1.0f / (1.0f + added_gain)) : 1.0f;
}

/* Wheels that turn under a steady pressure are not blocked, and on a steep hill what pressure is left must speed the
 * vehicle up. That goes by the highest of late, so that it feeds no swing. */
float sp_pressure_limit_climbing(const sp_observer *observer, sp_work work, float blocked)
{
    const float turning = sp_clamp((work.direction * observer->motor_rpm / parameters->turning_rpm) - 1.0f, 0.0f, 1.0f);
    const float winding_up = sp_clamp((work.driving_bar - work.lasting_bar) / parameters->winding_bar, 0.0f, 1.0f);
    const float highest_bar = sp_max(work.direction * observer->highest_bar, work.driving_bar);
    const float headroom = sp_clamp(1.0f - (highest_bar / parameters->working_bar), 0.0f,
                                    parameters->climbing_headroom);

    return blocked * turning * (1.0f - winding_up) * headroom * parameters->climbing_rpm;
}

/* A brake, a pile or a bank is stopping the vehicle: the pump would only drive against it. */
float sp_pressure_limit_following(const sp_observer *observer, sp_work work)
{
    const float slowed_rpm = sp_slowing_rpm(observer, work);
    const float slip_rpm = work.driving_bar * sp_slip_rpm_per_bar(observer->fluidity, observer->engine_rpm);
    const float commanded_rpm = work.ratio * observer->engine_rpm;
    const float expected_rpm = (parameters->follow_share * commanded_rpm) - slip_rpm;
    const float step_rpm = parameters->follow_gain *
                           sp_max(expected_rpm - (work.direction * observer->motor_rpm), 0.0f);

    if (work.driving_bar > parameters->relief_bar) {
        /* In a stop there is no working pressure to hunt about. */
        const float blocked = work.stopping ? 0.0f : sp_pressure_limit_blocked(observer, work.direction);
        const float tight = tightness(observer, blocked);
        const float least_rpm = parameters->relieving_rpm * (1.0f - (parameters->tight_share * tight));
        const float relieving_rpm = least_rpm + (parameters->relieving_gain * commanded_rpm);
        const float open = sp_min((work.driving_bar - parameters->relief_bar) / parameters->opening_bar, 1.0f);

        return -open * (sp_max(step_rpm, relieving_rpm) + slowed_rpm);
    }
    const bool braked = (slowed_rpm > parameters->braked_rpm) && (work.driving_bar > parameters->driving_bar);

    return (braked && work.speeds_agree) ? -step_rpm : 0.0f;
}
