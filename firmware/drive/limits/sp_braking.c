#include "sp_braking.h"

#include "sp_pressure_limit.h"

static const sp_braking_parameters *const parameters = &sp_braking_data;

float sp_braking_on_a_descent(const sp_observer *observer, sp_work work)
{
    const float pushing_nm = sp_max(-work.direction * observer->load_nm, parameters->least_descent_nm);
    const float coldness = parameters->half_cold_fluidity / (parameters->half_cold_fluidity + observer->fluidity);
    const float held_nm_rpm = sp_between(&parameters->holding_nm_rpm, coldness);

    return parameters->descent_gain * ((held_nm_rpm / pushing_nm) - work.speed_rpm);
}

float sp_braking_overrun_rpm(const sp_observer *observer, float pump_rpm, float ratio)
{
    const float by_motor_rpm = parameters->witness_factor * sp_abs(observer->motor_rpm) /
                               sp_max(ratio, sp_observer_data.least_coupled);

    return sp_min(pump_rpm, sp_max(by_motor_rpm, observer->set_rpm));
}

/* As fast as the engine absorbs the vehicle's energy; faster while it has speed in hand, and slower as that runs out. */
float sp_braking_step_down(const sp_observer *observer, sp_work work)
{
    const float braking_bar = -work.driving_bar;
    const float overrun_rpm = sp_braking_overrun_rpm(observer, observer->pump_rpm, work.ratio);
    const float load_rpm = work.direction * observer->load_nm / sp_observer_data.nm_per_rpm_step;
    const float resisted_rpm = sp_max(parameters->load_share * sp_engine_driving(observer) * load_rpm,
                                      parameters->rolling_rpm);
    const float steady_rpm = resisted_rpm + (parameters->absorbed_rpm2 / sp_max(work.speed_rpm, 1.0f));
    const float rising_rpm = sp_clamp(parameters->overrun_ahead_samples * observer->pump_change_rpm, 0.0f,
                                      sp_max(overrun_rpm - observer->set_rpm, 0.0f));
    const float in_hand = (parameters->overspeed_rpm - overrun_rpm - rising_rpm) * parameters->per_overrun_rpm;
    /* Cold swash plates could not ease off in time. */
    const float dared = sp_min(in_hand, 1.0f + ((in_hand - 1.0f) / observer->slowdown));
    /* While the pump hardly drives the engine, a reading that tells of an overspeed is wrong. */
    const float unused = 1.0f - (sp_pump_torque_nm(braking_bar, work) / parameters->braking_nm);
    const float least_share = sp_between(&parameters->least_down_share,
                                         sp_clamp(parameters->unused_gain * unused, 0.0f, 1.0f));
    const float by_relief_rpm = parameters->rolling_rpm + (parameters->relief_step_rpm / sp_motor_gearing(work.ratio));
    const float ramp_rpm = sp_min(sp_min(steady_rpm * sp_max(dared, least_share), by_relief_rpm),
                                  sp_ramp_data.deceleration_rpm);

    return sp_clamp(sp_pressure_limit_step(observer, braking_bar, 0.0f, ramp_rpm),
                    parameters->sensor_down_share * ramp_rpm, ramp_rpm);
}
