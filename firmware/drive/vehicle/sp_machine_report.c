/* What the requests to the ECU and the wear estimate are told of a vehicle, at the end of a sample. */
#include "sp_machine.h"

#include "sp_allocation.h"
#include "sp_demand.h"

#define PLATES_BACK 0.06f /* of the stroke: a parking brake would wind up the tyres against more */
#define WOUND_UP 0.3f     /* of the relief pressure: tyres that are parked under more would move the vehicle later */

static const sp_model_parameters *const model = &sp_model_data;

/* The engine's reading, as far as the pressure or the motor's speed confirms it: one sensor of three asks for no brake.
 * Of two that disagree, either may be right. */
static float confirmed_rpm(const sp_machine *machine, float pump_rpm, const sp_command *command)
{
    const float ratio = sp_max(sp_abs(sp_allocation_ratio(command)), sp_plausibility_data.least_coupled);
    const float by_motor_rpm = sp_requests_data.runaway_share * sp_abs(sp_observer_motor_rpm(&machine->observer)) /
                               ratio;

    const bool believed = (SP_PRESSURE_SENSOR != 0) ? sp_observer_engine_brakes(&machine->observer)
                                                    : (machine->commanded_rpm != 0.0f);

    return believed ? pump_rpm : sp_min(pump_rpm, by_motor_rpm);
}

/* The observer's engine, but no faster than the motor drives it even by the slowest swash plates. */
static float overrun_by_motor_rpm(const sp_machine *machine, float engine)
{
    const sp_range *possible = &machine->health.plausibility.possible_ratio;
    const float ratio = sp_max(sp_max(possible->max, -possible->min), 0.5f * sp_plausibility_data.least_coupled);

    return sp_min(engine * model->rated_rpm,
                  sp_requests_data.ahead_share * sp_abs(sp_observer_motor_rpm(&machine->observer)) / ratio);
}

/* Even a reading that has failed is believed as far as another confirms it. */
static float overrun_rpm(const sp_machine *machine, const sp_measurement *measurement, const sp_command *command)
{
    const float read_rpm = sp_pump_rpm_in_range(measurement->pump_rpm) ? measurement->pump_rpm : 0.0f;
    const float screened_rpm = sp_has_failed(&machine->health.pump_speed)
                                   ? overrun_by_motor_rpm(machine, machine->observer.engine.speed)
                                   : confirmed_rpm(machine, sp_observer_pump_rpm(&machine->observer), command);

    return sp_max(screened_rpm, confirmed_rpm(machine, read_rpm, command));
}

/* The most that the swash plates give the way that the vehicle reads; or the other way, if its sign may be wrong. */
static float possible_ratio(const sp_plausibility *plausibility, float read_rpm)
{
    const sp_range *possible = &plausibility->possible_ratio;
    const float against = (SP_SPEED_HAS_A_SIGN != 0) ? sp_abs(plausibility->usual_ratio)
                                                     : sp_max(possible->max, -possible->min);

    return sp_max((read_rpm < 0.0f) ? -possible->min : possible->max, against);
}

/* Leakage adds to the speed of a vehicle that is held back, and takes from one that is driven. It excuses nothing at an
 * open relief valve, where the vehicle is no longer held. An estimate of the pressure may miss a descent. */
static float slip_rpm(const sp_machine *machine)
{
    const sp_observer *observer = &machine->observer;
    const float holding_back = -sp_observer_driving_pressure(observer);
    const float held = (holding_back > SP_RELIEVING) ? 0.0f : sp_max(holding_back, -1.0f);
    const float pressure = (SP_PRESSURE_SENSOR != 0) ? held : 1.0f;

    return (observer->leakage - observer->lost_flow) * pressure * model->unit_speed_rpm / observer->motor;
}

void sp_machine_report(sp_machine *machine, const sp_measurement *measurement, sp_command *command)
{
    const sp_health *health = &machine->health;
    const sp_observer *observer = &machine->observer;
    /* Even a reading that has failed as implausible is believed here: it may be the swash plate that is stuck. Without the
     * engine's speed, only the pressure tells that from a descent. */
    const bool driven = (SP_PRESSURE_SENSOR != 0) && (sp_observer_driving_pressure(observer) > SP_LOADED);
    const bool believed = sp_motor_rpm_in_range(measurement->motor_rpm) && !health->stale &&
                          (driven || !sp_has_failed(&health->pump_speed));
    const float set_rpm = machine->observer.engine.set_point * model->rated_rpm;
    /* Cold swash plates are still driving long after their command has reached neutral. */
    const float ratio = sp_max(sp_abs(sp_allocation_ratio(command)),
                               sp_abs(observer->pump) / (observer->motor * model->per_knee));
    const sp_requests_situation now = {
        .engine_rpm = overrun_rpm(machine, measurement, command),
        .read_engine_rpm = sp_is_finite(measurement->pump_rpm) ? measurement->pump_rpm : 0.0f,
        .driven_rpm = overrun_by_motor_rpm(machine,
                                           sp_min(sp_observer_driven_engine(observer), observer->engine.speed)),
        .motor_rpm = sp_abs(sp_observer_motor_rpm(&machine->observer)),
        .read_rpm = believed ? sp_abs(measurement->motor_rpm) : 0.0f,
        .possible_rpm = possible_ratio(&health->plausibility, measurement->motor_rpm) *
                        sp_max(sp_observer_pump_rpm(&machine->observer), set_rpm),
        .ramp_rpm = sp_abs(machine->commanded_rpm),
        .set_rpm = set_rpm,
        .told_to_stop = sp_demand_in_neutral(&health->screened) || (command->mode >= SP_MODE_STOPPING),
        .at_standstill = machine->standstill.state != SP_STANDSTILL_DRIVING,
        .wound_up = (sp_abs(observer->pressure) > WOUND_UP) && (machine->standstill.state != SP_STANDSTILL_HOLDING),
        .plates_back = sp_abs(observer->pump - machine->ratio) < PLATES_BACK,
        .relieving = (SP_PRESSURE_SENSOR != 0) && (sp_abs(observer->pressure) > SP_RELIEVING),
        .steady = health->motor_sensor.steady,
        .blind = health->stale,
        .held_up = machine->held_up,
        .misread_rpm = sp_abs(health->motor_sensor.frozen ? health->motor_sensor.rpm : health->motor_sensor.jump_rpm),
        .slip_rpm = slip_rpm(machine),
        .flow_rpm = ratio * sp_observer_pump_rpm(observer)};

    command->failed_signals = sp_health_failed_signals(health);
    sp_requests_step(&machine->requests, &now, command);
    sp_wear_step(&machine->wear, health, &machine->observer, command);
}
