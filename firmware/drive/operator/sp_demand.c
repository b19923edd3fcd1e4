#include "sp_demand.h"

#include "sp_model.h"

static const sp_demand_parameters *const parameters = &sp_demand_data;

bool sp_demand_in_neutral(const sp_measurement *screened)
{
    if (screened->by_speed != 0u) {
        return sp_abs(screened->speed_ref_kmh) < SP_NEUTRAL_KMH;
    }
    return sp_abs(screened->ratio_ref) < SP_STOPPING_RATIO;
}

float sp_demand_motor_rpm(const sp_measurement *screened, float engine_rpm)
{
    const float most_rpm = parameters->most_motor_rpm;

    if (sp_demand_in_neutral(screened)) {
        return 0.0f;
    }
    if (screened->by_speed != 0u) {
        return sp_clamp(screened->speed_ref_kmh * parameters->rpm_per_kmh, -most_rpm, most_rpm);
    }
    return sp_clamp(screened->ratio_ref * engine_rpm, -most_rpm, most_rpm);
}

float sp_demand_engine_set_rpm(const sp_measurement *screened, float wanted_rpm, float last_rpm)
{
    const float lever_rpm = screened->engine_demand_rpm;

    if ((last_rpm <= 0.0f) && (wanted_rpm >= lever_rpm)) {
        return 0.0f;
    }
    const float from_rpm = (last_rpm > 0.0f) ? last_rpm : lever_rpm;
    const float next_rpm = sp_clamp(wanted_rpm, from_rpm - parameters->falling_rpm, from_rpm + parameters->rising_rpm);

    return (next_rpm < lever_rpm) ? next_rpm : 0.0f;
}
