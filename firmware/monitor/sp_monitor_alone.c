/* The monitor's two ends on a controller that runs alone, from a ratio or a ground speed to displacements. */
#include "sp_monitor_rules.h"

static const sp_monitor_parameters *const machine = &sp_monitor_data;

static sp_monitor_inputs read_inputs(sp_monitor_state *state, const sp_measurement *in)
{
    const bool by_speed = in->by_speed != 0u;
    const float asked = by_speed ? in->speed_ref_kmh : in->ratio_ref;
    sp_monitor_inputs inputs = {.pressure_bar = in->pressure_bar,
                                .pump_rpm = in->pump_rpm,
                                .motor_rpm = in->motor_rpm,
                                .counts = {in->sensor_count, in->demand_count},
                                .bad = !sp_finite(asked) || !sp_finite(in->engine_demand_rpm)};

    if (!inputs.bad) {
        const float lever_rpm = sp_bounded(in->engine_demand_rpm, machine->idle_rpm, machine->rated_rpm);
        /* An engine that is on its way down to its lever still carries a ratio along. */
        const float engine_rpm = sp_bounded(state->envelope.engine_rpm, lever_rpm, machine->rated_rpm);
        const float kmh = by_speed ? asked : (asked * engine_rpm * machine->kmh_per_rpm);

        inputs.at_rest = sp_size(asked) < (by_speed ? SP_NEUTRAL_KMH : SP_NEUTRAL_RATIO);
        for (uint32_t way = 0u; way < SP_WAYS; way++) {
            state->demand.kmh[way] = inputs.at_rest ? 0.0f
                                                    : sp_bounded(sp_along(way, kmh), 0.0f, machine->overspeed_kmh);
        }
        state->demand.engine_rpm = lever_rpm;
    }
    return inputs;
}

static bool well_formed(const sp_command *command)
{
    return sp_monitor_finite_command(command) && (sp_size(command->pump_cc) <= machine->pump_cc) &&
           sp_inside(command->motor_cc, 0.999f * machine->least_motor * machine->motor_cc, machine->motor_cc) &&
           (command->engine_set_rpm >= 0.0f) &&
           ((command->parking_brake_request | command->service_brake_request) <= 1u);
}

static sp_monitor_outputs read_outputs(const sp_monitor_state *state, const sp_command *command)
{
    const float set_rpm = (command->engine_set_rpm > 0.0f) ? command->engine_set_rpm : state->demand.engine_rpm;

    return (sp_monitor_outputs){.pump = command->pump_cc / machine->pump_cc,
                                .motor = command->motor_cc / machine->motor_cc,
                                .engine_rpm = sp_greater(set_rpm, machine->idle_rpm),
                                .parking_brake = command->parking_brake_request,
                                .service_brake = command->service_brake_request};
}

void sp_monitor_alone_step(sp_monitor *monitor, const sp_measurement *measurement, sp_command *command)
{
    const sp_monitor_inputs read = read_inputs(&monitor->state, measurement);
    sp_monitor_outputs issued = read_outputs(&monitor->state, command);

    if (sp_monitor_step(monitor, &read, sp_if(!well_formed(command), SP_FINDING_OUTPUT), &issued, command)) {
        command->engine_set_rpm = (issued.engine_rpm < monitor->state.demand.engine_rpm) ? issued.engine_rpm : 0.0f;
    }
}

#ifdef SP_SIMULATION
void sp_monitor_alone_start(sp_monitor *monitor, const sp_measurement *measurement, const sp_command *command)
{
    sp_monitor_state *state = &monitor->state;
    sp_monitor_envelope *envelope = &state->envelope;

    sp_monitor_init(monitor);
    if (well_formed(command)) {
        (void)read_inputs(state, measurement);
        state->last = read_outputs(state, command);
        state->plates = (sp_monitor_plates){.pump = sp_monitor_stroke(state->last.pump), .motor = state->last.motor};
        state->interlock.unlocked = 1u;
        state->restarted = 0u;
        *envelope = (sp_monitor_envelope){.asked_kmh = {machine->overspeed_kmh, machine->overspeed_kmh},
                                          .ceiling_kmh = {machine->overspeed_kmh, machine->overspeed_kmh},
                                          .top = machine->knee / machine->least_motor,
                                          .bottom = -machine->knee / machine->least_motor,
                                          .engine_rpm = state->last.engine_rpm};
    }
}
#endif
