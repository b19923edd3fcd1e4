#include "sp_unloading.h"

static const sp_unloading_parameters *const parameters = &sp_unloading_data;

/* The pressure tells late that the load is off. A command far below the vehicle's speed would make it bounce. */
static float until_unloaded_rpm(const sp_observer *observer, sp_work work)
{
    const float lost_rpm = parameters->slowing_samples * sp_slowing_rpm(observer, work);
    const float ahead_rpm = (work.direction * observer->motor_rpm) - lost_rpm;
    const float coasting_ratio = ahead_rpm / sp_max(observer->pump_rpm, SP_LEAST_PUMP_RPM);
    const float unloaded_ratio = (parameters->unloaded_share * coasting_ratio) - parameters->unloaded_slack;

    return sp_max(work.ratio - unloaded_ratio, 0.0f) * observer->engine_rpm;
}

float sp_unloading_hurry_rpm(const sp_observer *observer, sp_work work)
{
    const float driving = sp_clamp(sp_max(work.driving_bar, work.lasting_bar) / sp_limits_data.hurry_bar, 0.0f, 1.0f);
    const float fastest_rpm = sp_limits_data.hurry_rpm * sp_motor_gearing(work.ratio) * driving;

    return work.speeds_agree ? sp_min(fastest_rpm, until_unloaded_rpm(observer, work)) : fastest_rpm;
}

float sp_unloading_coast_rpm(const sp_observer *observer, sp_work work)
{
    const float motor_cc = sp_allocation_data.motor_cc.max / sp_motor_gearing(work.ratio);
    const float driving_nm = sp_observer_data.nm_per_cc_bar * motor_cc * work.driving_bar;
    const float load_nm = sp_min(work.direction * observer->load_nm, driving_nm);
    const float coast_rpm = sp_clamp(load_nm / sp_observer_data.nm_per_rpm_step, 0.0f, sp_ramp_data.deceleration_rpm);
    const float risen_bar = work.driving_bar - sp_max(work.lasting_bar, 0.0f);
    const float fighting = sp_clamp((risen_bar / parameters->fighting_bar) - 1.0f, 0.0f, 1.0f);
    /* With the largest motor, the ramp itself turns down soon enough. */
    const float geared = sp_min(parameters->per_gearing * (sp_motor_gearing(work.ratio) - 1.0f), 1.0f);
    const float step_rpm = (geared * coast_rpm) +
                           (fighting * parameters->fighting_gain * sp_slowing_rpm(observer, work));

    return sp_engine_driving(observer) * step_rpm;
}
