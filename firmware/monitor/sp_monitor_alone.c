/* The monitor's two ends on a controller that runs alone, from a ratio or a ground speed to displacements. */
#include "sp_monitor_rules.h"

#define ROUNDING 0.999f /* of the motor's smallest displacement */

static const sp_monitor_parameters *const machine = &sp_monitor_data;

static sp_monitor_inputs read_inputs(sp_monitor *monitor, const sp_measurement *in)
{
    const bool by_speed = in->by_speed != 0u;
    const float asked = by_speed ? in->speed_ref_kmh : in->ratio_ref;
    sp_monitor_inputs inputs = {.pressure_bar = in->pressure_bar,
                                .pump_rpm = in->pump_rpm,
                                .motor_rpm = in->motor_rpm,
                                .oil_c = in->oil_temperature_c,
                                .counts = {in->sensor_count, in->demand_count},
                                .bad = !sp_finite(asked + in->engine_demand_rpm)};

    if (!inputs.bad) {
        const float lever_rpm = sp_bounded(in->engine_demand_rpm, machine->idle_rpm, machine->rated_rpm);
        /* A ratio is a speed at the engine's own, which a descent may drive above its lever. */
        const float kmh = by_speed ? asked
                                   : (asked * sp_greater(monitor->engine_rpm, lever_rpm) * machine->kmh_per_rpm);

        inputs.at_rest = sp_size(asked) < (by_speed ? SP_NEUTRAL_KMH : SP_STOPPING_RATIO);
        monitor->demand.kmh[0] = inputs.at_rest ? 0.0f : sp_bounded(kmh, 0.0f, machine->overspeed_kmh);
        monitor->demand.kmh[1] = inputs.at_rest ? 0.0f : sp_bounded(-kmh, 0.0f, machine->overspeed_kmh);
        monitor->demand.engine_rpm = lever_rpm;
    }
    return inputs;
}

/* The pump's command has its deadband in it. */
static sp_monitor_outputs read_outputs(const sp_monitor *monitor, const sp_command *out)
{
    const float pump = out->pump_cc / machine->pump_cc;
    const float set_rpm = (out->engine_set_rpm > 0.0f) ? out->engine_set_rpm : monitor->demand.engine_rpm;

    return (sp_monitor_outputs){.pump = (pump - sp_bounded(pump, -machine->deadband, machine->deadband)) /
                                        (1.0f - machine->deadband),
                                .motor = out->motor_cc / machine->motor_cc,
                                .engine_rpm = sp_greater(set_rpm, machine->idle_rpm),
                                .parking_brake = out->parking_brake_request,
                                .service_brake = out->service_brake_request};
}

void sp_monitor_alone_step(sp_monitor *monitor, const sp_measurement *in, sp_command *out)
{
    const sp_monitor_inputs inputs = read_inputs(monitor, in);
    const sp_monitor_outputs given = read_outputs(monitor, out);
    const bool well_formed = sp_finite(sp_monitor_sum(out)) && (sp_size(out->pump_cc) <= machine->pump_cc) &&
                             sp_inside(given.motor, ROUNDING * machine->least_motor, 1.0f) &&
                             (out->engine_set_rpm >= 0.0f) && ((given.parking_brake | given.service_brake) <= 1u);

    if (sp_monitor_step(monitor, &inputs, sp_if(!well_formed, SP_FINDING_OUTPUT), &given, out)) {
        const float engine_rpm = monitor->kept.last.engine_rpm;

        out->engine_set_rpm = (engine_rpm <= monitor->demand.engine_rpm) ? engine_rpm : 0.0f;
    }
}

#ifdef SP_SIMULATION
void sp_monitor_alone_start(sp_monitor *monitor, const sp_measurement *in, const sp_command *out)
{
    sp_monitor_init(monitor);
    (void)read_inputs(monitor, in);
    monitor->kept.last = read_outputs(monitor, out);
    monitor->pump = monitor->kept.last.pump;
    monitor->motor = monitor->kept.last.motor;
    monitor->engine_rpm = in->pump_rpm;
    monitor->ways[0] = (sp_monitor_way){.asked_kmh = machine->overspeed_kmh, .ceiling_kmh = machine->overspeed_kmh};
    monitor->ways[1] = monitor->ways[0];
    monitor->unlocked = true;
    monitor->awake = true;
}
#endif
