/* The monitor's two ends on the drive function: from the controls to a demand, and between currents and strokes.
 * It reads the controls in the controller's favour, so that the controller may debounce them in its own way. */
#include "sp_monitor_rules.h"

/* The pedals, as the interface sheet describes them. */
#define OVERTRAVEL_PCT 5.0f
#define DEAD_TRAVEL_PCT 3.0f
#define TRACK_MISMATCH_PCT 10.0f
#define CRAWL_KMH 0.3f /* the least that a pressed pedal asks for */

#define RESERVE_SHARE 0.25f /* of rated speed, that a controller may add to the engine's lever against a stall */
#define GLIDE_SHARE 0.15f   /* of rated speed in a second, at which that bound follows a lever that is pulled back */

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

static float pressed(float travel_pct)
{
    return sp_bounded((travel_pct - DEAD_TRAVEL_PCT) / (100.0f - (2.0f * DEAD_TRAVEL_PCT)), 0.0f, 1.0f);
}

/* A reading, between the pedal's end stops. */
static float between_stops_pct(float read_pct, float released_pct, float pressed_pct)
{
    return (read_pct - released_pct) * (100.0f / (pressed_pct - released_pct));
}

/* The parabola from 0 to 1 that has this value at half travel. */
static float curved(float pedal, float half_pedal_pct)
{
    return pedal * (1.0f + ((1.0f - pedal) * ((half_pedal_pct / 25.0f) - 2.0f)));
}

static float oil_limit_kmh(const sp_tuning *tuning, float oil_c, float full_kmh)
{
    const float warm_kmh = (oil_c > tuning->hot_oil_c) ? tuning->hot_speed_kmh : full_kmh;

    return (oil_c < tuning->cold_oil_c) ? tuning->cold_speed_kmh : warm_kmh;
}

/* `any` and `all` have the switches that were on in any of three samples, and in all. */
static void read_speeds(sp_monitor *monitor, const sp_drive_inputs *in, float drive_pedal, uint32_t any, uint32_t all)
{
    const sp_tuning *tuning = &monitor->tuning;
    const float automotive_pct = tuning->automotive_half_pedal_pct;
    const float work_pct = tuning->work_half_pedal_pct;
    const float half_pct = sp_greater(((any & AUTOMOTIVE) != 0u) ? automotive_pct : work_pct,
                                      ((all & AUTOMOTIVE) != 0u) ? automotive_pct : work_pct);
    const float inched = curved(pressed(between_stops_pct(in->inch_pedal_pct, tuning->inch_released_pct,
                                                          tuning->inch_pressed_pct)),
                                tuning->inch_half_pedal_pct);
    const bool cruising = ((any & CRUISE) != 0u) && (inched == 0.0f) && monitor->unlocked;

    for (uint32_t i = 0u; i < SP_WAYS; i++) {
        float cruise_kmh = 0.0f;
        float kmh = 0.0f;

        if (((any & (FORWARD << i)) != 0u) && (monitor->demand.brake == 0.0f)) {
            const float usual_kmh = (i == 0u) ? tuning->forward_speed_kmh : tuning->reverse_speed_kmh;
            const float full_kmh = ((all & CREEP) != 0u) ? sp_lesser(usual_kmh, tuning->creep_speed_kmh) : usual_kmh;
            const float limit_kmh = sp_lesser(full_kmh, oil_limit_kmh(tuning, in->oil_temperature_c, full_kmh));
            /* Cruise takes the demand as its switch goes on. What ends it leaves nothing to come back to. */
            const float taken_kmh = ((all & CRUISE) == 0u) ? monitor->demand.kmh[i] : 0.0f;

            cruise_kmh = cruising ? sp_greater(monitor->ways[i].cruise_kmh, taken_kmh) : 0.0f;
            kmh = (1.0f - inched) *
                  sp_lesser(sp_greater(full_kmh * curved(drive_pedal, half_pct), cruise_kmh), limit_kmh);
        }
        monitor->ways[i].cruise_kmh = cruise_kmh;
        monitor->demand.kmh[i] = (kmh > 0.0f) ? sp_greater(kmh, CRAWL_KMH) : 0.0f;
    }
}

/* A bad sample leaves the speeds as they were. The brakes count even then. */
static void read_controls(sp_monitor *monitor, const sp_drive_inputs *in, sp_monitor_inputs *inputs)
{
    sp_monitor_demand *demand = &monitor->demand;
    const uint32_t now = sp_if(in->forward == 1u, FORWARD) | sp_if(in->reverse == 1u, REVERSE) |
                         sp_if(in->parking_switch == 1u, PARKING) | sp_if(in->automotive != 0u, AUTOMOTIVE) |
                         sp_if(in->creep == 1u, CREEP) | sp_if(in->cruise != 0u, CRUISE);
    const uint32_t any = now | monitor->switches[0] | monitor->switches[1];
    const uint32_t all = now & monitor->switches[0] & monitor->switches[1];
    const bool by_lever = ((any & AUTOMOTIVE) == 0u) && sp_finite(in->engine_lever_rpm);
    const bool brake_read = is_pedal(in->service_brake_pct);

    monitor->switches[1] = monitor->switches[0];
    monitor->switches[0] = now;
    demand->excused = sp_if(in->calibrate == 1u, SP_FINDING_SMALL_MOTOR);
    demand->may_park = (any & PARKING) != 0u;
    demand->must_park = (all & PARKING) != 0u;
    const float most_rpm = by_lever ? (sp_greater(in->engine_lever_rpm, machine->idle_rpm) +
                                       (RESERVE_SHARE * machine->rated_rpm))
                                    : machine->rated_rpm;

    demand->engine_rpm = sp_greater(most_rpm,
                                    demand->engine_rpm - (GLIDE_SHARE * SP_SAMPLE_TIME_S * machine->rated_rpm));
    if (brake_read) {
        demand->brake = demand->must_park ? 1.0f : pressed(in->service_brake_pct);
    }
    const float released_pct = monitor->tuning.drive_released_pct;
    const float pressed_pct = monitor->tuning.drive_pressed_pct;
    const float first_pct = sp_bounded(in->drive_pedal_pct, released_pct, pressed_pct);
    const float second_pct = sp_bounded(in->drive_pedal_check_pct, released_pct, pressed_pct);

    inputs->bad = !brake_read || !is_pedal(in->drive_pedal_pct) || !is_pedal(in->drive_pedal_check_pct) ||
                  !is_pedal(in->inch_pedal_pct) || (sp_size(first_pct - second_pct) > TRACK_MISMATCH_PCT) ||
                  ((in->forward | in->reverse | in->parking_switch | in->seat) > 1u) ||
                  ((in->forward & in->reverse) != 0u);
    if (!inputs->bad) {
        const float drive_pedal = pressed(
            between_stops_pct(sp_lesser(first_pct, second_pct), released_pct, pressed_pct));

        read_speeds(monitor, in, drive_pedal, any, all);
        inputs->at_rest = !inputs->unseated && ((now & (FORWARD | REVERSE)) == 0u) && (drive_pedal == 0.0f);
    }
}

/* A coil's current is linear in the stroke, from its threshold to its end. */
static float stroke_of(float current_ma, float threshold_ma, float end_ma)
{
    return sp_greater((current_ma - threshold_ma) / (end_ma - threshold_ma), 0.0f);
}

static float current_of(float stroke, float threshold_ma, float end_ma)
{
    return (stroke > 0.0f) ? sp_lesser(threshold_ma + (stroke * (end_ma - threshold_ma)), end_ma) : 0.0f;
}

/* A calibration does not yet know the motor's end current. */
static bool well_formed(const sp_tuning *tuning, bool calibrating, const sp_drive_outputs *out)
{
    return sp_inside(out->forward_ma, 0.0f, tuning->forward_end_ma) &&
           sp_inside(out->reverse_ma, 0.0f, tuning->reverse_end_ma) &&
           sp_inside(out->motor_ma, 0.0f, calibrating ? sp_most_tuning.motor_end_ma : tuning->motor_end_ma) &&
           ((out->forward_ma == 0.0f) || (out->reverse_ma == 0.0f)) &&
           sp_inside(out->engine_request_rpm, machine->idle_rpm, machine->rated_rpm) &&
           ((out->apply_parking_brake | out->start_permitted | out->command.service_brake_request) <= 1u) &&
           sp_finite(out->speed_ref_kmh + out->engine_demand_rpm + sp_monitor_sum(&out->command));
}

static void write_outputs(const sp_tuning *tuning, const sp_monitor_outputs *own, sp_drive_outputs *out)
{
    const float moved = own->motor - machine->unpowered_motor;
    const float powered = (moved != 0.0f) ? (moved / machine->motor_travel) : 0.0f;
    const sp_command command = out->command;

    *out = (sp_drive_outputs){.forward_ma = current_of(own->pump, tuning->forward_threshold_ma, tuning->forward_end_ma),
                              .reverse_ma = current_of(-own->pump, tuning->reverse_threshold_ma,
                                                       tuning->reverse_end_ma),
                              .motor_ma = current_of(powered, tuning->motor_threshold_ma, tuning->motor_end_ma),
                              .engine_request_rpm = own->engine_rpm,
                              .apply_parking_brake = own->parking_brake,
                              .drive_state = SP_DRIVE_LOCKED,
                              .parking_state = (own->parking_brake != 0u) ? SP_PARKING_APPLIED : SP_PARKING_RELEASED,
                              .engine_demand_rpm = own->engine_rpm,
                              .command = command};
}

void sp_monitor_drive_step(sp_monitor *monitor, const sp_drive_inputs *in, sp_drive_outputs *out)
{
    const sp_tuning *tuning = &monitor->tuning;
    const float powered = sp_lesser(stroke_of(out->motor_ma, tuning->motor_threshold_ma, tuning->motor_end_ma), 1.0f);
    const sp_monitor_outputs given = {.pump = stroke_of(out->forward_ma, tuning->forward_threshold_ma,
                                                        tuning->forward_end_ma) -
                                              stroke_of(out->reverse_ma, tuning->reverse_threshold_ma,
                                                        tuning->reverse_end_ma),
                                      .motor = machine->unpowered_motor + (powered * machine->motor_travel),
                                      .engine_rpm = out->engine_request_rpm,
                                      .parking_brake = out->apply_parking_brake,
                                      .service_brake = out->command.service_brake_request};
    sp_monitor_inputs inputs = {.pressure_bar = in->pressure_bar,
                                .pump_rpm = in->pump_rpm,
                                .motor_rpm = in->motor_rpm,
                                .oil_c = in->oil_temperature_c,
                                .counts = {in->sensor_count, in->control_count},
                                .unseated = in->seat == 0u};

    read_controls(monitor, in, &inputs);
    const uint32_t findings = sp_if(!well_formed(tuning, in->calibrate == 1u, out), SP_FINDING_OUTPUT) |
                              sp_if((out->start_permitted != 0u) && !inputs.at_rest, SP_FINDING_INTERLOCK);

    if (sp_monitor_step(monitor, &inputs, findings, &given, &out->command)) {
        write_outputs(tuning, &monitor->kept.last, out);
    }
}
