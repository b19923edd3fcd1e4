#include "sp_limits.h"

#include "sp_anti_stall.h"
#include "sp_braking.h"
#include "sp_pressure_limit.h"
#include "sp_ramp.h"
#include "sp_slip.h"
#include "sp_unloading.h"

static const sp_limits_parameters *const parameters = &sp_limits_data;

/* Cold swash plates are slow. A command that ran on ahead would overshoot, and take a load off too late. */
static float by_cold(const sp_observer *observer, sp_work work)
{
    const float gearing = sp_motor_gearing(work.ratio);
    const float step = (gearing > 1.0f) ? (parameters->motor_step * gearing * gearing) : parameters->pump_step;
    /* Cold oil also leaks too little to damp the vehicle's swing. */
    const float gentleness = 1.0f + (parameters->cold_gentleness * (observer->slowdown - 1.0f));
    const float most_rpm = sp_authority_data.acceleration_rpm;
    const float gentle_rpm = most_rpm * sp_ramp_launch_share(work.speed_rpm + most_rpm) / gentleness;

    return sp_min(step * observer->engine_rpm / observer->slowdown, gentle_rpm);
}

/* Whatever the temperature reads, the command waits for a vehicle that has fallen behind it. */
static sp_steps waiting_for_the_swash_plates(const sp_observer *observer, sp_work work, sp_steps steps)
{
    const float gearing = sp_motor_gearing(work.ratio);
    const float slip_rpm = work.driving_bar * sp_slip_rpm_per_bar(observer->fluidity, observer->engine_rpm) * gearing;
    const float actual = ((work.direction * observer->motor_rpm) + slip_rpm) /
                         sp_max(observer->pump_rpm, SP_LEAST_PUMP_RPM);
    const float gain_rpm = parameters->waiting_gain * observer->engine_rpm;
    const float most_up_rpm = gain_rpm * ((parameters->most_lead * gearing) +
                                          (actual / sp_pressure_limit_data.follow_share) - work.ratio);
    const float most_down_rpm = gain_rpm * ((parameters->most_lead * gearing) + work.ratio - actual);

    return (sp_steps){.down = sp_clamp(most_down_rpm, sp_braking_data.sensor_down_share * steps.down, steps.down),
                      .up = sp_min(steps.up, sp_max(most_up_rpm, 0.0f))};
}

sp_steps sp_limits_steps(const sp_observer *observer, sp_work work)
{
    /* Cold swash plates have enough to do to keep up with an engine that is revved. */
    const float busy = sp_observer_revving(observer) ? observer->slowdown : 1.0f;
    const float down = sp_braking_step_down(observer, work) / busy;
    const float following = sp_pressure_limit_following(observer, work);
    const float hurry_rpm = sp_unloading_hurry_rpm(observer, work);
    const float blocked = sp_pressure_limit_blocked(observer, work.direction);
    const float fine_share = sp_pressure_limit_fine_share(observer, work, blocked);
    const float pulling = sp_pressure_limit_step(observer, work.driving_bar, blocked, sp_ramp_data.acceleration_rpm);
    float up = sp_anti_stall_step(observer, work);

    up = sp_min(up, (fine_share * pulling) + sp_pressure_limit_climbing(observer, work, blocked));
    up = sp_min(up, sp_max(sp_braking_on_a_descent(observer, work), -down));
    up = sp_min(up, by_cold(observer, work));
    if (work.stopping && (work.speed_rpm > 0.0f) && (work.driving_bar > 0.0f)) {
        up = sp_min(up, -sp_unloading_coast_rpm(observer, work));
    }
    if (following < 0.0f) {
        up = sp_min(up, 0.0f) + (fine_share * following);
    }
    return waiting_for_the_swash_plates(observer, work,
                                        (sp_steps){.down = down, .up = sp_max(up, -(down + hurry_rpm))});
}
