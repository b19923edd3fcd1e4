#include "sp_eco.h"

#include "sp_allocation.h"
#include "sp_estimates.h"

#define CANDIDATES (sizeof sp_eco_data.engine_rpm / sizeof sp_eco_data.engine_rpm[0])
#define LEAST_SIZE 0.01f /* keeps the motor's displacement finite at neutral */

static const sp_eco_parameters *const parameters = &sp_eco_data;

static sp_duty_point duty_point(const sp_measurement *measurement, float pump_rpm, float size, float load_cc_bar)
{
    const float motor_cc = sp_min(sp_allocation_data.pump_cc.max / sp_max(size, LEAST_SIZE),
                                  sp_allocation_data.motor_cc.max);

    return (sp_duty_point){.pump_rpm = pump_rpm,
                           .motor_rpm = sp_abs(measurement->motor_rpm),
                           .pressure_bar = load_cc_bar / motor_cc,
                           .displacement_ratio = size,
                           .pump_cc = size * motor_cc,
                           .motor_cc = motor_cc,
                           .oil_temperature_c = measurement->oil_temperature_c};
}

/* The efficiency of doing the present work at the candidate's speed, or 0 if the machine could not do it there. */
static float efficiency_at(const sp_eco *eco, const sp_measurement *measurement, float load_nm)
{
    const float engine_rpm = parameters->engine_rpm[eco->candidate];
    const float margin = (engine_rpm < eco->chosen_rpm) ? parameters->downshift_margin : 1.0f;
    const float wanted_rpm = sp_abs(measurement->speed_ref_kmh) * sp_demand_data.rpm_per_kmh;
    const float size = sp_max(wanted_rpm, sp_abs(measurement->motor_rpm)) / engine_rpm;
    const sp_duty_point point = duty_point(measurement, engine_rpm, size, load_nm / sp_model_data.nm_per_cc_bar);
    const float efficiency_pct = sp_estimate_efficiency_pct(&point);

    const bool allowed = engine_rpm <= measurement->engine_demand_rpm;
    const bool has_flow = (margin * size) <= parameters->most_ratio;
    const bool has_pull = (margin * point.pressure_bar) <= parameters->most_pressure_bar;
    const bool has_torque = (margin * 100.0f * load_nm * size) <=
                            (efficiency_pct * parameters->usable_nm[eco->candidate]);

    if (!(allowed && has_flow && has_pull && has_torque)) {
        return 0.0f;
    }
    return (engine_rpm == eco->chosen_rpm) ? (efficiency_pct + parameters->hysteresis_pct) : efficiency_pct;
}

/* From the demand and not from the pressure, so that the engine is ready in time and no swinging feeds back. */
static float accelerating_nm(sp_eco *eco, const sp_measurement *measurement)
{
    const float most_rpm = parameters->acceleration_rpm;
    const float lacking_rpm = (measurement->speed_ref_kmh * sp_demand_data.rpm_per_kmh) - eco->wanted_rpm;
    const float step_rpm = sp_clamp(parameters->demand_gain * lacking_rpm, -most_rpm, most_rpm);

    eco->wanted_rpm += step_rpm;
    const float gained_rpm = (eco->wanted_rpm < 0.0f) ? -step_rpm : step_rpm;

    return parameters->nm_per_rpm_step * sp_max(gained_rpm, 0.0f);
}

/* One set-point is tried in each sample. If none will do, the operator's stands. */
static void search(sp_eco *eco, const sp_measurement *measurement, float load_nm)
{
    const float efficiency_pct = efficiency_at(eco, measurement, load_nm);

    if (efficiency_pct > eco->best_pct) {
        eco->best_pct = efficiency_pct;
        eco->best_rpm = parameters->engine_rpm[eco->candidate];
    }
    eco->candidate++;
    if (eco->candidate >= CANDIDATES) {
        eco->chosen_rpm = (eco->best_pct > 0.0f) ? eco->best_rpm : measurement->engine_demand_rpm;
        eco->best_pct = 0.0f;
        eco->candidate = 0u;
    }
}

void sp_eco_start(sp_eco *eco, const sp_measurement *measurement)
{
    *eco = (sp_eco){.wanted_rpm = measurement->motor_rpm, .chosen_rpm = measurement->engine_demand_rpm};
}

float sp_eco_step(sp_eco *eco, const sp_measurement *measurement, float load_nm, bool allowed)
{
    if (allowed && (measurement->by_speed != 0u) && (measurement->eco != 0u)) {
        search(eco, measurement, sp_abs(load_nm) + accelerating_nm(eco, measurement));
    } else {
        eco->wanted_rpm = measurement->motor_rpm;
        eco->chosen_rpm = measurement->engine_demand_rpm;
    }
    return eco->chosen_rpm;
}

void sp_eco_report(const sp_measurement *measurement, sp_command *command)
{
    const float load_cc_bar = command->motor_cc * sp_abs(measurement->pressure_bar);
    const float ratio = sp_allocation_ratio(command);
    const sp_duty_point point = duty_point(measurement, measurement->pump_rpm, sp_abs(ratio), load_cc_bar);

    command->estimated_efficiency_pct = sp_estimate_efficiency_pct(&point);
    command->leakage_l_min = sp_estimate_leakage_l_min(&point);
}
