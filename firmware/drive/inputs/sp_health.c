#include "sp_health.h"

static const sp_checks_parameters *const checks = &sp_checks_data;

/* `finding` is SP_STATUS_OK for a good sample. A failure clears only when the count is back at zero. */
static void count(sp_signal_health *signal, uint32_t finding)
{
    const uint32_t limit = checks->debounce_samples * checks->bad_sample_weight;
    const bool failed = sp_count_up_and_down(&signal->count, finding != SP_STATUS_OK, checks->bad_sample_weight, limit);

    if (failed && !sp_has_failed(signal)) {
        signal->status = finding;
    }
    if ((signal->count == 0u) && !signal->latched) {
        signal->status = SP_STATUS_OK;
    }
}

/* Returns whether the sample may be used. */
static bool sensor_is_good(sp_signal_health *signal, bool in_range, bool plausible, uint32_t status_if_not,
                           bool driving)
{
    const uint32_t finding_in_range = plausible ? SP_STATUS_OK : status_if_not;
    const uint32_t finding = in_range ? finding_in_range : SP_STATUS_OUT_OF_RANGE;

    count(signal, finding);
    signal->latched = signal->latched || (driving && sp_has_failed(signal));
    return (finding == SP_STATUS_OK) && !sp_has_failed(signal);
}

static void screen_demand(sp_health *health, const sp_measurement *measurement)
{
    sp_measurement *screened = &health->screened;
    const bool by_speed = measurement->by_speed != 0u;
    const bool demand_good = by_speed ? sp_speed_ref_kmh_in_range(measurement->speed_ref_kmh)
                                      : sp_ratio_ref_in_range(measurement->ratio_ref);
    const bool lever_good = sp_engine_demand_rpm_in_range(measurement->engine_demand_rpm);

    count(&health->demand, demand_good ? SP_STATUS_OK : SP_STATUS_OUT_OF_RANGE);
    count(&health->lever, lever_good ? SP_STATUS_OK : SP_STATUS_OUT_OF_RANGE);
    if (demand_good) {
        screened->by_speed = measurement->by_speed;
        screened->speed_ref_kmh = by_speed ? measurement->speed_ref_kmh : 0.0f;
        screened->ratio_ref = by_speed ? 0.0f : measurement->ratio_ref;
    }
    if (lever_good) {
        screened->engine_demand_rpm = measurement->engine_demand_rpm;
    }
    screened->eco = measurement->eco;
}

#if SP_PRESSURE_SENSOR
#define LOADED_SHARE 0.1f   /* of the highest reading */
#define MIRRORED_SHARE 0.2f /* of a reading: so near to its opposite is a mirror image */

/* No vehicle changes its speed under a pressure that stays the same to the last digit. */
static bool pressure_frozen(sp_health *health, const sp_measurement *measurement)
{
    sp_pressure_change *then = &health->pressure_changed;
    const bool unchanged = !health->stale && (measurement->pressure_bar == then->pressure_bar);

    if (!unchanged) {
        then->pressure_bar = measurement->pressure_bar;
        then->motor_rpm = health->screened.motor_rpm;
    }
    return sp_count_while(&then->samples_ago, unchanged, sp_plausibility_data.frozen_samples) &&
           (sp_abs(health->screened.motor_rpm - then->motor_rpm) > sp_plausibility_data.frozen_rpm);
}

/* Oil that is under load takes more than a sample to lose it. A loose contact reads exactly zero, and a wrong sign reads
 * the opposite of the last good sample. */
static bool pressure_miswired(float read_bar, float good_bar)
{
    return (sp_abs(good_bar) > (LOADED_SHARE * checks->overpressure_bar)) &&
           ((read_bar == 0.0f) || (sp_abs(read_bar + good_bar) < (MIRRORED_SHARE * sp_abs(good_bar))));
}
#endif

static void screen_oil(sp_health *health, const sp_measurement *measurement, bool driving)
{
    sp_measurement *screened = &health->screened;
    const bool possible = sp_abs(measurement->pressure_bar) <= checks->overpressure_bar;
#if SP_PRESSURE_SENSOR
    const bool faulty = pressure_frozen(health, measurement) ||
                        pressure_miswired(measurement->pressure_bar, screened->pressure_bar);
#else
    const bool faulty = false;
#endif

    if (sensor_is_good(&health->pressure, sp_pressure_bar_in_range(measurement->pressure_bar), possible && !faulty,
                       possible ? SP_STATUS_IMPLAUSIBLE : SP_STATUS_OVERPRESSURE, driving)) {
        screened->pressure_bar = measurement->pressure_bar;
    }
    if (sp_has_failed(&health->pressure) || health->stale) {
        screened->pressure_bar = 0.0f;
    }
    if (sensor_is_good(&health->temperature, sp_oil_temperature_c_in_range(measurement->oil_temperature_c), true,
                       SP_STATUS_OK, driving)) {
        screened->oil_temperature_c = measurement->oil_temperature_c;
    }
    if (sp_has_failed(&health->temperature)) {
        screened->oil_temperature_c = sp_slip_data.usual_c;
    }
}

static void screen_speeds(sp_health *health, const sp_measurement *measurement, const sp_command *last, bool driving)
{
    sp_measurement *screened = &health->screened;
    sp_plausibility *plausibility = &health->plausibility;

    plausibility->unseen_bar = sp_has_failed(&health->pressure) ? sp_plausibility_data.unread_bar
                                                                : sp_plausibility_data.unseen_bar;
    const sp_expected_speeds expected = sp_plausibility_expect(plausibility, screened, last,
                                                               !sp_has_failed(&health->temperature), health->stale);

    /* Stale data says nothing of the sensors, and the engine's speed may have changed by any amount when it ends. */
    plausibility->engine_seen = plausibility->engine_seen && !health->stale;
    const sp_speed_findings found = health->stale ? (sp_speed_findings){.pump_plausible = true, .motor_plausible = true}
                                                  : sp_plausibility_check(plausibility, measurement, screened,
                                                                          sp_has_failed(&health->pump_speed),
                                                                          sp_has_failed(&health->motor_speed));
    const sp_motor_flow flow = sp_plausibility_flow(plausibility, screened);

    sp_engine_sensor_step(&health->engine_sensor, measurement, screened->pressure_bar,
                          (last->pump_cc == 0.0f) ? screened->engine_demand_rpm : 0.0f);
    sp_motor_sensor_step(&health->motor_sensor, measurement, &flow);
    const bool pump_good = sensor_is_good(&health->pump_speed, sp_pump_rpm_in_range(measurement->pump_rpm),
                                          found.pump_plausible && !sp_engine_sensor_stepped(&health->engine_sensor),
                                          SP_STATUS_IMPLAUSIBLE, driving);
    const bool motor_good = sensor_is_good(&health->motor_speed, sp_motor_rpm_in_range(measurement->motor_rpm),
                                           found.motor_plausible && !sp_motor_sensor_faulty(&health->motor_sensor),
                                           SP_STATUS_IMPLAUSIBLE, driving);

    if (pump_good) {
        screened->pump_rpm = measurement->pump_rpm;
    }
    if (sp_has_failed(&health->pump_speed) || health->stale) {
        screened->pump_rpm = expected.pump_rpm;
    }
    if (sp_has_failed(&health->motor_speed) || health->stale) {
        screened->motor_rpm = expected.motor_rpm;
    } else if (motor_good) {
        screened->motor_rpm = measurement->motor_rpm;
    } else {
        screened->motor_rpm += expected.motor_change_rpm;
    }
}

void sp_health_start(sp_health *health, const sp_measurement *measurement, const sp_command *last)
{
    health->screened = *measurement;
    sp_plausibility_start(&health->plausibility, measurement->engine_demand_rpm, last);
}

static void keep_failed(sp_signal_health *signal, uint32_t failed_signals, uint32_t bit)
{
    if ((failed_signals & bit) != 0u) {
        *signal = (sp_signal_health){.status = SP_STATUS_IMPLAUSIBLE, .latched = true};
    }
}

void sp_health_wake(sp_health *health, const sp_command *last, float engine_rpm, float seen_ratio)
{
    sp_range *possible = &health->plausibility.possible_ratio;

    sp_plausibility_start(&health->plausibility, engine_rpm, last);
    *possible = (sp_range){sp_min(seen_ratio, 0.0f), sp_max(seen_ratio, 0.0f)};
    keep_failed(&health->pressure, last->failed_signals, SP_FAILED_PRESSURE);
    keep_failed(&health->pump_speed, last->failed_signals, SP_FAILED_PUMP_SPEED);
    keep_failed(&health->motor_speed, last->failed_signals, SP_FAILED_MOTOR_SPEED);
}

void sp_health_step(sp_health *health, const sp_measurement *measurement, const sp_command *last, bool driving)
{
    health->stale = sp_heartbeat_lost(&health->sensors, measurement->sensor_count, checks->debounce_samples);
    health->silent = sp_heartbeat_lost(&health->link, measurement->demand_count, checks->debounce_samples);
    screen_demand(health, measurement);
    screen_oil(health, measurement, driving);
    screen_speeds(health, measurement, last, driving);
}

uint32_t sp_health_must_stop(const sp_health *health)
{
    if (sp_has_failed(&health->demand) || sp_has_failed(&health->lever)) {
        return SP_STATUS_OUT_OF_RANGE;
    }
    if (health->stale) {
        return SP_STATUS_STALE_SENSORS;
    }
    if (health->silent) {
        return SP_STATUS_LINK_LOST;
    }
    if (!sp_has_failed(&health->pump_speed) && (health->screened.pump_rpm < checks->stalled_rpm)) {
        return SP_STATUS_ENGINE_STALLED;
    }
    return SP_STATUS_OK;
}

uint32_t sp_health_must_limp(const sp_health *health)
{
    if (sp_has_failed(&health->motor_speed)) {
        return health->motor_speed.status;
    }
    return sp_has_failed(&health->pump_speed) ? health->pump_speed.status : health->pressure.status;
}

static uint32_t bit_if(bool failed, uint32_t bit)
{
    return failed ? bit : 0u;
}

uint32_t sp_health_failed_signals(const sp_health *health)
{
    return bit_if(sp_has_failed(&health->demand), SP_FAILED_DEMAND) |
           bit_if(sp_has_failed(&health->pressure), SP_FAILED_PRESSURE) |
           bit_if(sp_has_failed(&health->pump_speed), SP_FAILED_PUMP_SPEED) |
           bit_if(sp_has_failed(&health->motor_speed), SP_FAILED_MOTOR_SPEED) |
           bit_if(sp_has_failed(&health->lever), SP_FAILED_ENGINE_DEMAND) |
           bit_if(sp_has_failed(&health->temperature), SP_FAILED_OIL_TEMPERATURE) |
           bit_if(health->stale, SP_FAILED_SENSOR_COUNT) | bit_if(health->silent, SP_FAILED_DEMAND_COUNT);
}
