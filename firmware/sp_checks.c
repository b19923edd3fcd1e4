#include "sp_checks.h"

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "-ffast-math and -ffinite-math-only remove the supervisor's checks for NaN"
#endif

static const sp_check_limits *const limits = &sp_checks_data;

bool sp_checks_in_range(const sp_measurement *measurement)
{
    return sp_within(measurement->ratio_ref, &limits->ratio_ref) &&
           sp_within(measurement->pressure_bar, &limits->pressure_bar) &&
           sp_within(measurement->pump_rpm, &limits->pump_rpm) &&
           sp_within(measurement->motor_rpm, &limits->motor_rpm) &&
           sp_within(measurement->engine_demand_rpm, &limits->engine_demand_rpm) &&
           sp_within(measurement->oil_temperature_c, &limits->oil_temperature_c) &&
           sp_within(measurement->speed_ref_kmh, &limits->speed_ref_kmh);
}

static bool lasts(uint32_t *samples, bool doubt)
{
    return sp_count_while(samples, doubt, limits->patience);
}

static bool unchanged(uint32_t *known, uint32_t count)
{
    const bool same = *known == count;

    *known = count;
    return same;
}

#if SP_VEHICLE
/* With stiff oil the motor turns with the pump's flow, unless the relief valve opens: so a pile is no fault.
 * A quarter of the ratio is allowed for wear. */
static bool implausible(const sp_checks *checks, const sp_measurement *measurement)
{
    const float pressure_bar = sp_abs(measurement->pressure_bar);
    const float allowed = limits->mismatch + (0.25f * sp_abs(checks->expected_ratio)) + (limits->mismatch_per_bar * pressure_bar);

    return (pressure_bar < limits->slipping_bar) &&
           (sp_abs(measurement->motor_rpm - (checks->expected_ratio * measurement->pump_rpm)) > (allowed * measurement->pump_rpm));
}
#endif

bool sp_checks_doubt_readings(const sp_checks *checks)
{
    return (checks->implausible_for | checks->overpressure_for) != 0u;
}

uint32_t sp_checks_fault(sp_checks *checks, const sp_measurement *measurement, float last_input)
{
    const bool stale = lasts(&checks->stale_for, unchanged(&checks->sensor_count, measurement->sensor_count));
    const bool silent = lasts(&checks->silent_for, unchanged(&checks->demand_count, measurement->demand_count));
    const bool overpressure = lasts(&checks->overpressure_for, sp_abs(measurement->pressure_bar) > limits->overpressure_bar);

#if SP_VEHICLE
    checks->expected_ratio += limits->follow_gain * (last_input - checks->expected_ratio);
    /* A motor that reads exactly zero may be a broken wire, against which the law speeds up: so it gets half the time. */
    const uint32_t patience = (measurement->motor_rpm == 0.0f) ? ((limits->patience + 1u) / 2u) : limits->patience;
    const bool mismatched = sp_count_while(&checks->implausible_for, implausible(checks, measurement), patience);
#else
    (void)last_input;
#endif

    if (!sp_checks_in_range(measurement)) {
        return SP_STATUS_OUT_OF_RANGE;
    }
    if (stale) {
        return SP_STATUS_STALE_SENSORS;
    }
    if (silent) {
        return SP_STATUS_LINK_LOST;
    }
    if (measurement->pump_rpm < limits->stalled_rpm) {
        return SP_STATUS_ENGINE_STALLED;
    }
#if SP_VEHICLE
    if (mismatched) {
        return SP_STATUS_IMPLAUSIBLE;
    }
#endif
    return overpressure ? SP_STATUS_OVERPRESSURE : SP_STATUS_OK;
}
