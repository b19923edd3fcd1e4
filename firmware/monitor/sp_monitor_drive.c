/* The monitor's two ends on the drive function: from the controls to a demand, and between currents and strokes.
 * It reads the controls in the driver's favour, so that the controller may debounce them in its own way. */
#include "sp_monitor_rules.h"

/* The pedals, as the interface sheet describes them. */
#define OVERTRAVEL_PCT 5.0f
#define DEAD_TRAVEL_PCT 3.0f
#define TRACK_MISMATCH_PCT 10.0f
#define CRAWL_KMH 0.3f /* the least that a pressed pedal asks for */

#define SEAT_S 1.3f        /* the controller locks after 1 s */
#define RESERVE_SHARE 0.2f /* of rated speed, that a controller may add to the engine's lever against a stall */

#define FORWARD 1u /* shifted by a way, it is that way's bit */
#define REVERSE 2u
#define PARKING 4u
#define AUTOMOTIVE 8u
#define CREEP 16u
#define CRUISE 32u

static const sp_monitor_parameters *const machine = &sp_monitor_data;

static bool is_pedal(float travel_pct)
{
    return sp_inside(travel_pct, -OVERTRAVEL_PCT, 100.0f + OVERTRAVEL_PCT);
}

static bool controls_in_range(const sp_drive_inputs *in)
{
    const uint32_t switches = in->forward | in->reverse | in->parking_switch | in->seat | in->automotive | in->creep |
                              in->cruise;

    return is_pedal(in->drive_pedal_pct) && is_pedal(in->drive_pedal_check_pct) && is_pedal(in->inch_pedal_pct) &&
           is_pedal(in->service_brake_pct) && sp_finite(in->engine_lever_rpm) && (switches <= 1u) &&
           ((in->forward & in->reverse) == 0u) &&
           (sp_size(in->drive_pedal_pct - in->drive_pedal_check_pct) <= TRACK_MISMATCH_PCT);
}

static float pressed(float travel_pct)
{
    return sp_bounded((travel_pct - DEAD_TRAVEL_PCT) / (100.0f - (2.0f * DEAD_TRAVEL_PCT)), 0.0f, 1.0f);
}

static float drive_pedal(const sp_drive_inputs *in)
{
    return pressed(sp_lesser(in->drive_pedal_pct, in->drive_pedal_check_pct));
}

/* The parabola from 0 to 1 that has this value at half travel. */
static float curved(float pedal, float half_pedal_pct)
{
    return pedal * (1.0f + ((1.0f - pedal) * ((half_pedal_pct / 25.0f) - 2.0f)));
}

static float oil_limit_kmh(const sp_tuning *tuning, float oil_c, float full_kmh)
{
    const bool cold = sp_finite(oil_c) && (oil_c < tuning->cold_oil_c);
    const bool hot = sp_finite(oil_c) && (oil_c > tuning->hot_oil_c);
    const float warm_kmh = hot ? tuning->hot_speed_kmh : full_kmh;

    return sp_lesser(cold ? tuning->cold_speed_kmh : warm_kmh, full_kmh);
}

/* A switch allows motion if it has done so in any of three samples. */
static void read_speeds(sp_monitor_state *state, const sp_tuning *tuning, const sp_drive_inputs *in, uint32_t any,
                        uint32_t all)
{
    const float half_pct = sp_greater(((any & AUTOMOTIVE) != 0u) ? tuning->automotive_half_pedal_pct : 0.0f,
                                      ((all & AUTOMOTIVE) != 0u) ? 0.0f : tuning->work_half_pedal_pct);
    const float pedal = curved(drive_pedal(in), half_pct);
    const float inched = curved(pressed(in->inch_pedal_pct), tuning->inch_half_pedal_pct);
    const bool braked = (pressed(in->service_brake_pct) > 0.0f) || ((all & PARKING) != 0u);

    for (uint32_t way = 0u; way < SP_WAYS; way++) {
        const float usual_kmh = (way == 0u) ? tuning->forward_speed_kmh : tuning->reverse_speed_kmh;
        const float full_kmh = ((all & CREEP) != 0u) ? sp_lesser(usual_kmh, tuning->creep_speed_kmh) : usual_kmh;
        const float limit_kmh = oil_limit_kmh(tuning, in->oil_temperature_c, full_kmh);
        const bool selected = ((any & (FORWARD << way)) != 0u) && !braked;
        const bool cruising = selected && ((any & CRUISE) != 0u) && (inched == 0.0f) &&
                              (state->interlock.unlocked != 0u);
        /* Cruise takes the demand as its switch goes on. What ends it leaves nothing to come back to. */
        const float taken_kmh = ((all & CRUISE) == 0u) ? state->demand.kmh[way] : 0.0f;
        const float cruise_kmh = cruising ? sp_greater(state->cab.cruise_kmh[way], taken_kmh) : 0.0f;
        const float kmh = (1.0f - inched) * sp_lesser(sp_greater(pedal * full_kmh, cruise_kmh), limit_kmh);

        state->cab.cruise_kmh[way] = cruise_kmh;
        state->demand.kmh[way] = (selected && (kmh > 0.0f)) ? sp_greater(kmh, CRAWL_KMH) : 0.0f;
    }
}

/* The brakes count even while another control has failed. */
static sp_monitor_inputs read_inputs(sp_monitor *monitor, const sp_drive_inputs *in)
{
    sp_monitor_cab *cab = &monitor->state.cab;
    sp_monitor_demand *demand = &monitor->state.demand;
    const uint32_t now = sp_if(in->forward == 1u, FORWARD) | sp_if(in->reverse == 1u, REVERSE) |
                         sp_if(in->parking_switch == 1u, PARKING) | sp_if(in->automotive != 0u, AUTOMOTIVE) |
                         sp_if(in->creep == 1u, CREEP) | sp_if(in->cruise != 0u, CRUISE);
    const uint32_t any = now | cab->switches[0] | cab->switches[1];
    const uint32_t all = now & cab->switches[0] & cab->switches[1];
    const bool by_lever = ((any & AUTOMOTIVE) == 0u) && sp_finite(in->engine_lever_rpm);
    const float lever_rpm = sp_greater(in->engine_lever_rpm, machine->idle_rpm);
    sp_monitor_inputs inputs = {.pressure_bar = in->pressure_bar,
                                .pump_rpm = in->pump_rpm,
                                .motor_rpm = in->motor_rpm,
                                .counts = {in->sensor_count, in->control_count},
                                .bad = !controls_in_range(in)};

    if (!inputs.bad) {
        read_speeds(&monitor->state, &monitor->tuning, in, any, all);
        inputs.at_rest = (in->seat == 1u) && ((now & (FORWARD | REVERSE)) == 0u) && (drive_pedal(in) == 0.0f);
    }
    if (is_pedal(in->service_brake_pct)) {
        demand->brake = ((all & PARKING) != 0u) ? 1.0f : pressed(in->service_brake_pct);
    }
    demand->may_park = sp_if((any & PARKING) != 0u, 1u);
    demand->must_park = sp_if((all & PARKING) != 0u, 1u);
    demand->engine_rpm = by_lever ? (lever_rpm + (RESERVE_SHARE * machine->rated_rpm)) : machine->rated_rpm;
    cab->switches[1] = cab->switches[0];
    cab->switches[0] = now;
    cab->unseated_s = inputs.at_rest ? 0.0f : sp_added_up(cab->unseated_s, in->seat == 0u);
    inputs.abandoned = cab->unseated_s > SEAT_S;
    return inputs;
}

/* A coil's current is linear in the stroke, from its threshold to its end. */
static float stroke_of(float current_ma, float threshold_ma, float end_ma)
{
    return (current_ma - threshold_ma) / (end_ma - threshold_ma);
}

static float current_of(float stroke, float threshold_ma, float end_ma)
{
    return (stroke > 0.0f) ? sp_lesser(threshold_ma + (stroke * (end_ma - threshold_ma)), end_ma) : 0.0f;
}

static float coil_command(float stroke)
{
    return sp_greater(machine->deadband + ((1.0f - machine->deadband) * stroke), 0.0f);
}

static bool well_formed(const sp_tuning *tuning, const sp_drive_outputs *out)
{
    return sp_inside(out->forward_ma, 0.0f, tuning->forward_end_ma) &&
           sp_inside(out->reverse_ma, 0.0f, tuning->reverse_end_ma) &&
           sp_inside(out->motor_ma, 0.0f, tuning->motor_end_ma) &&
           ((out->forward_ma == 0.0f) || (out->reverse_ma == 0.0f)) &&
           sp_inside(out->engine_request_rpm, machine->idle_rpm, machine->rated_rpm) &&
           ((out->apply_parking_brake | out->start_permitted | out->command.service_brake_request) <= 1u) &&
           sp_finite(out->speed_ref_kmh + out->engine_demand_rpm) && sp_monitor_finite_command(&out->command);
}

static sp_monitor_outputs read_outputs(const sp_tuning *tuning, const sp_drive_outputs *out)
{
    const float forward = coil_command(
        stroke_of(out->forward_ma, tuning->forward_threshold_ma, tuning->forward_end_ma));
    const float reverse = coil_command(
        stroke_of(out->reverse_ma, tuning->reverse_threshold_ma, tuning->reverse_end_ma));
    const float shrunk = sp_greater(stroke_of(out->motor_ma, tuning->motor_threshold_ma, tuning->motor_end_ma), 0.0f);

    return (sp_monitor_outputs){.pump = ((out->forward_ma > 0.0f) ? forward : 0.0f) -
                                        ((out->reverse_ma > 0.0f) ? reverse : 0.0f),
                                .motor = 1.0f - (shrunk * (1.0f - machine->least_motor)),
                                .engine_rpm = out->engine_request_rpm,
                                .parking_brake = out->apply_parking_brake,
                                .service_brake = out->command.service_brake_request};
}

static void write_outputs(const sp_tuning *tuning, const sp_monitor_outputs *own, sp_drive_outputs *out)
{
    const float stroke = (sp_size(own->pump) - machine->deadband) / (1.0f - machine->deadband);
    const float shrunk = (own->motor < 1.0f) ? ((1.0f - own->motor) / (1.0f - machine->least_motor)) : 0.0f;

    *out = (sp_drive_outputs){.forward_ma = current_of((own->pump > 0.0f) ? stroke : 0.0f, tuning->forward_threshold_ma,
                                                       tuning->forward_end_ma),
                              .reverse_ma = current_of((own->pump < 0.0f) ? stroke : 0.0f, tuning->reverse_threshold_ma,
                                                       tuning->reverse_end_ma),
                              .motor_ma = current_of(shrunk, tuning->motor_threshold_ma, tuning->motor_end_ma),
                              .engine_request_rpm = own->engine_rpm,
                              .apply_parking_brake = own->parking_brake,
                              .drive_state = SP_DRIVE_LOCKED,
                              .parking_state = (own->parking_brake != 0u) ? SP_PARKING_APPLIED : SP_PARKING_RELEASED,
                              .engine_demand_rpm = own->engine_rpm,
                              .command = out->command};
}

void sp_monitor_drive_step(sp_monitor *monitor, const sp_drive_inputs *inputs, sp_drive_outputs *outputs)
{
    const sp_monitor_inputs read = read_inputs(monitor, inputs);
    const uint32_t findings = sp_if(!well_formed(&monitor->tuning, outputs), SP_FINDING_OUTPUT) |
                              sp_if((outputs->start_permitted != 0u) && !read.at_rest, SP_FINDING_INTERLOCK);
    sp_monitor_outputs issued = read_outputs(&monitor->tuning, outputs);

    if (sp_monitor_step(monitor, &read, findings, &issued, &outputs->command)) {
        write_outputs(&monitor->tuning, &issued, outputs);
    }
}
