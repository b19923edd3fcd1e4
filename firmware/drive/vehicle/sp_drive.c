#include "sp_drive.h"

#include "sp_valves.h"

uint32_t sp_drive_start(sp_drive *drive, sp_supervisor *supervisor, const sp_tuning *tuning)
{
    const bool in_range = sp_tuning_in_range(tuning);
    /* A restart in motion needs currents for its ramp to neutral, whatever the tuning. */
    const sp_tuning taken = in_range ? *tuning : sp_default_tuning;
    const bool kept = supervisor->last.mode == SP_MODE_STOPPING;
    const bool parked = kept && (drive->parking.state != SP_PARKING_RELEASED);
    const float last_rpm = drive->engine_request_rpm;
    const float engine_rpm = (kept && sp_within(last_rpm, &sp_operator_data.engine_rpm)) ? last_rpm : 0.0f;

    *drive = (sp_drive){.tuning = taken,
                        .tuned = in_range,
                        .driver = {.engine_rpm = engine_rpm},
                        .engine_request_rpm = engine_rpm};
    if (!parked) {
        drive->parking.state = SP_PARKING_RELEASED;
    }
    sp_tuning_apply(&taken, &supervisor->machine, &supervisor->situation.gains);
    return in_range ? SP_TUNING_ACCEPTED : SP_TUNING_OUT_OF_RANGE;
}

uint32_t sp_drive_tune(sp_drive *drive, sp_supervisor *supervisor, const sp_tuning *tuning)
{
    const uint32_t result = sp_tuning_offer(supervisor, tuning);

    if (result == SP_TUNING_ACCEPTED) {
        drive->tuning = *tuning;
        drive->tuned = true;
    }
    return result;
}

uint32_t sp_drive_adjust(sp_drive *drive, sp_supervisor *supervisor, const sp_tuning *tuning)
{
    uint32_t result = sp_drive_tune(drive, supervisor, tuning);

    if ((result == SP_TUNING_NOT_AT_STANDSTILL) && sp_tuning_may_change_on_the_move(&drive->tuning, tuning)) {
        sp_tuning_apply(tuning, &supervisor->machine, &supervisor->situation.gains);
        drive->tuning = *tuning;
        result = SP_TUNING_ACCEPTED;
    }
    return result;
}

/* After key-on or a reset, the parking brake is applied unless the vehicle is seen to be under way. */
static void wake(sp_drive *drive, const sp_drive_inputs *inputs)
{
    if (!sp_motor_rpm_in_range(inputs->motor_rpm) || (sp_abs(inputs->motor_rpm) <= sp_requests_data.moving_rpm)) {
        drive->parking.state = SP_PARKING_APPLIED;
    }
}

static void ask_the_driver(sp_drive *drive, const sp_supervisor *supervisor)
{
    const uint32_t mode = supervisor->last.mode;
    const sp_vehicle_state vehicle = {.may_drive = drive->tuned && !sp_calibration_is_running(&drive->calibration) &&
                                                   ((mode == SP_MODE_RUNNING) || (mode == SP_MODE_FALLBACK)),
                                      .stroked = supervisor->last.pump_cc != 0.0f,
                                      .failed_signals = supervisor->last.failed_signals,
                                      .speed_kmh = supervisor->machine.commanded_rpm / sp_demand_data.rpm_per_kmh,
                                      .moving_kmh = sp_observer_motor_rpm(&supervisor->machine.observer) /
                                                    sp_demand_data.rpm_per_kmh,
                                      .oil_temperature_c = supervisor->machine.health.screened.oil_temperature_c,
                                      .slowdown = supervisor->machine.observer.slowdown,
                                      .lowered_rpm = supervisor->last.engine_set_rpm,
                                      .labouring = supervisor->machine.observer.pump_torque >
                                                   sp_operator_data.labouring_torque};

    sp_operator_step(&drive->driver, &drive->controls, &drive->tuning, &vehicle);
}

static bool parks(const sp_drive *drive, const sp_machine *machine)
{
    return drive->controls.parking_switch || (drive->parking.state != SP_PARKING_RELEASED) ||
           machine->requests.bursting;
}

static void work_the_brakes(sp_drive *drive, sp_supervisor *supervisor)
{
    const sp_controls *controls = &drive->controls;
    sp_machine *machine = &supervisor->machine;
    sp_handling *handling = &machine->handling;
    const bool braked = sp_operator_braking(controls);
    const bool locked = drive->driver.state == SP_DRIVE_LOCKED;
    const sp_parking_situation now = {.wanted_kmh = drive->driver.speed_kmh,
                                      .pressure_bar = machine->health.screened.pressure_bar,
                                      .motor_rpm = sp_observer_motor_rpm(&machine->observer),
                                      .load_bar = machine->observer.resistance * sp_model_data.relief_bar,
                                      .delay_s = drive->tuning.park_delay_s,
                                      .brake_open = machine->holding.parking_brake == 0.0f,
                                      .standing = supervisor->last.parking_brake_request != 0u,
                                      .urgent = controls->parking_switch || locked || machine->requests.overdue ||
                                                (machine->standstill.state == SP_STANDSTILL_HOLDING),
                                      .braked = braked,
                                      .may_preload = sp_machine_must_limp(machine) == SP_STATUS_OK};

    handling->preload = sp_parking_step(&drive->parking, &now) / sp_model_data.relief_bar;
    handling->operated = true;
    handling->parking_brake = parks(drive, machine);
    handling->inched = controls->inch_pedal > 0.0f;
    handling->brake = sp_operator_brake_share(controls);
    handling->released_pedal = (drive->driver.state == SP_DRIVE_CRUISING) ? 0.0f : (1.0f - drive->driver.pedal);
}

static sp_measurement measurement_of(const sp_drive *drive, const sp_drive_inputs *inputs)
{
    return (sp_measurement){.pressure_bar = inputs->pressure_bar,
                            .pump_rpm = inputs->pump_rpm,
                            .motor_rpm = inputs->motor_rpm,
                            .engine_demand_rpm = drive->driver.engine_rpm,
                            .oil_temperature_c = inputs->oil_temperature_c,
                            .speed_ref_kmh = drive->driver.speed_kmh,
                            .by_speed = 1u,
                            .eco = sp_flag(drive->controls.eco),
                            .sensor_count = inputs->sensor_count,
                            .demand_count = inputs->control_count};
}

static void tell_the_ecu(sp_drive *drive, const sp_machine *machine, sp_drive_outputs *outputs)
{
    const sp_command *command = &outputs->command;
    const bool controls_are_fresh = (command->failed_signals & SP_FAILED_DEMAND_COUNT) == 0u;

    outputs->engine_request_rpm = drive->driver.engine_rpm;
    if (command->engine_set_rpm > 0.0f) {
        outputs->engine_request_rpm = sp_min(command->engine_set_rpm, drive->driver.engine_rpm);
    }
    if ((drive->driver.state == SP_DRIVE_LOCKED) && (command->pump_cc != 0.0f)) { /* Eco mode too may not raise it. */
        outputs->engine_request_rpm = sp_min(outputs->engine_request_rpm, drive->engine_request_rpm);
    }
    outputs->engine_request_rpm = sp_max(outputs->engine_request_rpm, sp_operator_data.engine_rpm.min);
    drive->engine_request_rpm = outputs->engine_request_rpm;
    /* The governor would give full fuel only once a brake had dragged the engine down through its droop. */
    if ((sp_abs(command->pump_cc) > sp_handling_data.valve_cc) && (drive->driver.state != SP_DRIVE_LOCKED)) {
        const float raised_rpm = outputs->engine_request_rpm +
                                 (sp_handling_data.bracing_rpm * sp_operator_brake_share(&drive->controls));

        outputs->engine_request_rpm = sp_min(raised_rpm, sp_operator_data.engine_rpm.max);
    }
    outputs->apply_parking_brake = sp_flag(parks(drive, machine));
    outputs->start_permitted = sp_flag(controls_are_fresh && sp_operator_at_rest(&drive->controls));
    outputs->drive_state = drive->driver.state;
    outputs->parking_state = drive->parking.state;
    outputs->failed_controls = drive->controls.failed;
    outputs->speed_ref_kmh = drive->driver.speed_kmh;
    outputs->engine_demand_rpm = drive->driver.engine_rpm;
}

static void look_after_the_valves(sp_drive *drive, const sp_machine *machine, const sp_drive_inputs *raw,
                                  sp_drive_outputs *outputs)
{
    sp_command *command = &outputs->command;
    const sp_calibration_situation now = {.controls = &drive->controls,
                                          .tuning = &drive->tuning,
                                          .sound = drive->tuned && (command->mode == SP_MODE_RUNNING) &&
                                                   ((command->failed_signals | drive->controls.failed) == 0u),
                                          .parked = drive->parking.state == SP_PARKING_APPLIED,
                                          .fluidity = machine->observer.fluidity};

    sp_calibration_step(&drive->calibration, &now, raw, outputs);
    command->failed_signals = sp_valve_check_step(&drive->valve_check, &machine->health, &machine->observer,
                                                  raw->motor_rpm, command->failed_signals);
}

void sp_drive_step(sp_drive *drive, sp_supervisor *supervisor, const sp_law *law, void *memory,
                   const sp_drive_inputs *raw, sp_drive_outputs *outputs)
{
    const sp_drive_inputs taken = sp_calibration_inputs(&drive->calibration, &drive->tuning, raw);
    const sp_drive_inputs *inputs = &taken;

    if (!drive->controls.seen) {
        wake(drive, inputs);
    }
    sp_controls_step(&drive->controls, inputs);
    ask_the_driver(drive, supervisor);
    work_the_brakes(drive, supervisor);
    const sp_measurement measurement = measurement_of(drive, inputs);
    const float last_pump_cc = supervisor->last.pump_cc;
    const float last_motor_cc = supervisor->last.motor_cc;
    const float lead_samples = sp_handling_valve_lead(&supervisor->machine.handling, &supervisor->machine.observer);

    sp_supervisor_step(supervisor, law, memory, &measurement, &outputs->command);
    sp_valves_currents(&drive->tuning, lead_samples, last_pump_cc, last_motor_cc, outputs);
    tell_the_ecu(drive, &supervisor->machine, outputs);
    look_after_the_valves(drive, &supervisor->machine, raw, outputs);
}
