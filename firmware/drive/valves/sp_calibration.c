#include "sp_calibration.h"

#include "sp_debounce.h"
#include "sp_model.h"

#define HELD_PEDAL 0.8f   /* of its travel: under any tuning, that asks the monitor for more than the routine takes */
#define MOTOR_REACH 1.5f  /* the motor changes the speed far less than the pump does, so it is swept further */
#define MOTOR_TURN_S 1.0f /* and faster: a sudden turn would set the vehicle oscillating on its oil */
#define FIRM_SHARE 0.85f  /* of the data sheet's rolling resistance, that an empty machine has on firm ground */
#define PLAY 0.01f        /* of the stroke, that the pump's valve stays behind a rising current */
#define RUNG_OUT 0.5f     /* of the settling: the mean speed over the rest of it is that of the unpowered motor */

static const sp_calibration_parameters *const parameters = &sp_calibration_data;
static const sp_model_parameters *const model = &sp_model_data;

/* A reading that is out of range stays as it is, and so fails. */
static float travel_pct(float read_pct, float released_pct, float pressed_pct)
{
    const float scaled_pct = (read_pct - released_pct) * (100.0f / (pressed_pct - released_pct));
    const sp_range *range = &sp_operator_data.pedal_pct;

    return sp_within(read_pct, range) ? sp_clamp(scaled_pct, range->min, range->max) : read_pct;
}

sp_drive_inputs sp_calibration_inputs(const sp_calibration *calibration, const sp_tuning *tuning,
                                      const sp_drive_inputs *raw)
{
    sp_drive_inputs inputs = *raw;

    inputs.drive_pedal_pct = travel_pct(raw->drive_pedal_pct, tuning->drive_released_pct, tuning->drive_pressed_pct);
    inputs.drive_pedal_check_pct = travel_pct(raw->drive_pedal_check_pct, tuning->drive_released_pct,
                                              tuning->drive_pressed_pct);
    inputs.inch_pedal_pct = travel_pct(raw->inch_pedal_pct, tuning->inch_released_pct, tuning->inch_pressed_pct);
    if (sp_calibration_is_running(calibration)) {
        inputs.motor_rpm = 0.0f;
        inputs.pressure_bar = 0.0f;
        inputs.engine_lever_rpm = sp_operator_data.engine_rpm.min;
        inputs.automotive = 0u;
    }
    return inputs;
}

static void go_to(sp_calibration *calibration, uint32_t state)
{
    calibration->state = state;
    calibration->held_for = 0u;
}

/* Returns whether the pedal has been pressed to where an end stop may be, and has come back to where one may be. */
static bool worked(sp_range *seen_pct, float read_pct)
{
    if (sp_within(read_pct, &sp_operator_data.pedal_pct)) {
        *seen_pct = (sp_range){sp_min(seen_pct->min, read_pct), sp_max(seen_pct->max, read_pct)};
    }
    return (seen_pct->max >= sp_least_tuning.drive_pressed_pct) &&
           (read_pct <= sp_min(seen_pct->min + 1.0f, sp_most_tuning.drive_released_pct));
}

/* The drive pedal comes last, since a machine may have no inch pedal. */
static void learn_pedals(sp_calibration *calibration, const sp_drive_inputs *raw)
{
    sp_tuning *tuning = &calibration->tuning;
    const bool inched = worked(&calibration->inch_pedal_pct, raw->inch_pedal_pct);

    if (worked(&calibration->drive_pedal_pct, sp_min(raw->drive_pedal_pct, raw->drive_pedal_check_pct))) {
        tuning->drive_released_pct = calibration->drive_pedal_pct.min;
        tuning->drive_pressed_pct = calibration->drive_pedal_pct.max;
        if (inched) {
            tuning->inch_released_pct = calibration->inch_pedal_pct.min;
            tuning->inch_pressed_pct = calibration->inch_pedal_pct.max;
        }
        calibration->found = true;
        go_to(calibration, SP_CALIBRATION_FORWARD);
    }
}

/* Of the coil that this step sweeps. */
static const sp_range *data_sheet_ma(uint32_t state)
{
    if (state == SP_CALIBRATION_FORWARD) {
        return &parameters->forward_ma;
    }
    return (state == SP_CALIBRATION_REVERSE) ? &parameters->reverse_ma : &parameters->motor_ma;
}

/* A line that is further beyond the accepted ones than the routine's own error is a faulty valve, or a faulty sensor. */
static void take_the_line(sp_calibration *calibration)
{
    const sp_coil_line line = sp_sweep_line(&calibration->sweep);
    const sp_range *sheet_ma = data_sheet_ma(calibration->state);
    const float most = parameters->accepted;
    const float threshold_ma = sp_max(sp_between(sheet_ma, sp_clamp(line.threshold, -most, most)), 0.0f);
    const float end_ma = sp_between(sheet_ma, sp_clamp(line.threshold + line.span, 1.0f - most, 1.0f + most));
    const sp_tuning *least = &sp_least_tuning;
    const sp_tuning *largest = &sp_most_tuning;
    sp_tuning *tuning = &calibration->tuning;

    if ((sp_abs(line.threshold) > (most + parameters->accuracy)) || !sp_within(line.span, &parameters->spans)) {
        go_to(calibration, SP_CALIBRATION_FAILED);
        return;
    }
    if (calibration->state == SP_CALIBRATION_FORWARD) {
        tuning->forward_threshold_ma = sp_clamp(threshold_ma, least->forward_threshold_ma,
                                                largest->forward_threshold_ma);
        tuning->forward_end_ma = sp_clamp(end_ma, least->forward_end_ma, largest->forward_end_ma);
    } else if (calibration->state == SP_CALIBRATION_REVERSE) {
        tuning->reverse_threshold_ma = sp_clamp(threshold_ma, least->reverse_threshold_ma,
                                                largest->reverse_threshold_ma);
        tuning->reverse_end_ma = sp_clamp(end_ma, least->reverse_end_ma, largest->reverse_end_ma);
    } else {
        tuning->motor_threshold_ma = sp_clamp(threshold_ma, least->motor_threshold_ma, largest->motor_threshold_ma);
        tuning->motor_end_ma = sp_clamp(end_ma, least->motor_end_ma, largest->motor_end_ma);
    }
    calibration->threshold_ma = threshold_ma;
    calibration->found = true;
    go_to(calibration, (calibration->state == parameters->last_step) ? SP_CALIBRATION_DONE : (calibration->state + 1u));
}

/* What one sample tells of the swash plates. */
typedef struct {
    float ratio;    /* of the speeds, per unit */
    float charged;  /* the stroke that the charge pressure leaks away */
    float leakage;  /* and that for a pressure of 1 */
    float pressure; /* as read, the way that it creeps */
} sp_crawl;

static sp_crawl crawl_of(const sp_calibration *calibration, const sp_drive_inputs *raw, float fluidity)
{
    const float engine = sp_max(raw->pump_rpm / model->rated_rpm, model->stall);
    const float way = (calibration->state == SP_CALIBRATION_FORWARD) ? 1.0f : -1.0f;
    const float pressure_bar = raw->pressure_bar - calibration->zero_bar;
    const bool read = (SP_PRESSURE_SENSOR != 0) && sp_pressure_bar_in_range(raw->pressure_bar);

    return (sp_crawl){.ratio = sp_abs(raw->motor_rpm) / (model->unit_speed_rpm * engine),
                      .charged = model->laminar_leakage * fluidity * parameters->charge / engine,
                      .leakage = (sp_model_leakage(fluidity, engine, 0.0f) / engine) + model->load_droop,
                      .pressure = read ? (way * pressure_bar / model->relief_bar) : 0.0f};
}

/* The stroke that this crawl takes. A pressure that is read counts as far as level ground explains it. */
static float stroke_for(const sp_crawl *now, float motor)
{
    const float rolling = model->rolling / motor;
    const float pressure = (SP_PRESSURE_SENSOR != 0) ? sp_clamp(now->pressure, 0.0f, 2.0f * rolling)
                                                     : (FIRM_SHARE * rolling);

    return (now->ratio * motor) + now->charged + (now->leakage * pressure);
}

/* The share of its travel by which the motor has moved, if this stroke gives this crawl. */
static float motor_travel(const sp_crawl *now, float stroke)
{
    const float rest = parameters->unpowered_motor;
    float motor = rest;

    for (uint32_t i = 0u; i < 4u; i++) {
        motor = sp_clamp(motor + ((stroke - stroke_for(now, motor)) / sp_max(now->ratio, 0.001f)), 0.5f * rest, 2.0f);
    }
    return (motor - rest) * parameters->per_motor_travel;
}

/* The pump holds a stroke, so the speed tells the motor's displacement. It crawls as fast as the room that is left
 * allows. Returns the pump's current. */
static float sweep_the_motor(sp_calibration *calibration, const sp_crawl *now, bool settled)
{
    const sp_range reverse_ma = {calibration->tuning.reverse_threshold_ma, calibration->tuning.reverse_end_ma};
    const float begun = (float)calibration->held_for / (float)parameters->settling_samples;

    if (calibration->held_for == 1u) {
        const float room = sp_clamp(1.0f + (calibration->position_m / parameters->farthest_m), 0.5f, 1.2f);
        const float rest = parameters->unpowered_motor;
        const float lost = now->charged + (now->leakage * model->rolling / rest) + PLAY;

        calibration->crawl_stroke = ((room * parameters->pump_stroke) + lost) / parameters->idling_stroke;
    }
    if (!settled) {
        const float averaged = sp_max((begun - RUNG_OUT) * (float)parameters->settling_samples, 1.0f);

        sp_filter(&calibration->stroke, stroke_for(now, parameters->unpowered_motor), 1.0f / averaged);
    } else {
        sp_sweep_step(&calibration->sweep, motor_travel(now, calibration->stroke), parameters->motor_step);
    }
    return sp_between(&reverse_ma, calibration->crawl_stroke * (0.5f + (0.5f * sp_share(4.0f * begun))));
}

/* One sample of a coil's step, while the driver holds its controls. It begins with the brake open and the coil below any
 * threshold, so that a slope shows. */
static void creep(sp_calibration *calibration, const sp_calibration_situation *now, const sp_drive_inputs *raw,
                  sp_drive_outputs *outputs)
{
    const sp_crawl seen = crawl_of(calibration, raw, now->fluidity);
    const float travel = stroke_for(&seen, 1.0f) / parameters->idling_stroke;
    const bool settled = sp_count_while(&calibration->held_for, true, parameters->settling_samples);
    const float swept_ma = sp_max(sp_between(data_sheet_ma(calibration->state), calibration->sweep.current), 0.0f);
    bool rolling = false;

    /* The pump is swept on the largest motor, where the oil is stiffest. Its own end current is not yet known. */
    outputs->motor_ma = (parameters->unpowered_motor < 1.0f) ? sp_most_tuning.motor_end_ma : 0.0f;
    if (calibration->state == SP_CALIBRATION_MOTOR) {
        outputs->reverse_ma = sweep_the_motor(calibration, &seen, settled);
        outputs->motor_ma = sp_min(swept_ma, calibration->tuning.motor_end_ma);
    } else {
        if (settled) {
            sp_sweep_step(&calibration->sweep, (seen.ratio > 0.0f) ? travel : 0.0f, parameters->pump_step);
        } else {
            sp_filter(&calibration->zero_bar, sp_pressure_bar_in_range(raw->pressure_bar) ? raw->pressure_bar : 0.0f,
                      parameters->smoothing_gain);
        }
        rolling = !settled && (calibration->held_for > (parameters->settling_samples / 2u)) &&
                  (sp_abs(raw->motor_rpm) > sp_parking_data.moving_rpm);
        outputs->forward_ma = (calibration->state == SP_CALIBRATION_FORWARD) ? swept_ma : 0.0f;
        outputs->reverse_ma = (calibration->state == SP_CALIBRATION_FORWARD) ? 0.0f : swept_ma;
    }
    outputs->apply_parking_brake = 0u;
    outputs->parking_state = SP_PARKING_RELEASED;
    outputs->command.parking_brake_request = 0u;
    if (calibration->sweep.finished) {
        take_the_line(calibration);
    } else if (rolling || sp_sweep_is_lost(&calibration->sweep)) {
        go_to(calibration, SP_CALIBRATION_FAILED);
    } else {
        /* It goes on. */
    }
}

/* A step that the driver lets go of begins again. */
static void find_currents(sp_calibration *calibration, const sp_calibration_situation *now, const sp_drive_inputs *raw,
                          sp_drive_outputs *outputs)
{
    const sp_controls *controls = now->controls;
    const float way = (calibration->state == SP_CALIBRATION_FORWARD) ? 1.0f : -1.0f;
    const float speed_kmh = sp_abs(raw->motor_rpm) / sp_demand_data.rpm_per_kmh;
    const bool held = (controls->direction == way) && (controls->drive_pedal >= HELD_PEDAL) &&
                      (controls->inch_pedal == 0.0f) && !sp_operator_braking(controls);

    calibration->rested = calibration->rested || sp_operator_at_rest(controls);
    calibration->position_m += way * speed_kmh * (SP_SAMPLE_TIME_S / 3.6f);
    if ((sp_abs(calibration->position_m) > parameters->farthest_m) || (speed_kmh > parameters->fastest_kmh)) {
        go_to(calibration, SP_CALIBRATION_FAILED);
    } else if (held && calibration->rested) {
        if (calibration->held_for == 0u) {
            const bool motor = calibration->state == SP_CALIBRATION_MOTOR;

            sp_sweep_start(&calibration->sweep, motor ? MOTOR_REACH : 1.0f, motor ? MOTOR_TURN_S : SP_SAMPLE_TIME_S);
        }
        creep(calibration, now, raw, outputs);
    } else {
        calibration->held_for = 0u;
    }
}

void sp_calibration_step(sp_calibration *calibration, const sp_calibration_situation *now, const sp_drive_inputs *raw,
                         sp_drive_outputs *outputs)
{
    const bool fit = now->sound && now->controls->seat && sp_motor_rpm_in_range(raw->motor_rpm) &&
                     sp_pump_rpm_in_range(raw->pump_rpm);

    calibration->found = false;
    if (raw->calibrate != 1u) {
        calibration->state = SP_CALIBRATION_OFF;
        calibration->may_start = true;
    } else if (calibration->may_start) {
        const bool ready = fit && now->parked && (now->controls->direction == 0.0f);

        *calibration = (sp_calibration){.state = ready ? SP_CALIBRATION_PEDALS : SP_CALIBRATION_FAILED,
                                        .drive_pedal_pct = {100.0f, 0.0f},
                                        .inch_pedal_pct = {100.0f, 0.0f}};
    } else if (sp_calibration_is_running(calibration)) {
        calibration->tuning = *now->tuning;
        if (!fit) {
            go_to(calibration, SP_CALIBRATION_FAILED);
        } else if (calibration->state == SP_CALIBRATION_PEDALS) {
            learn_pedals(calibration, raw);
        } else {
            find_currents(calibration, now, raw, outputs);
        }
    } else {
        /* It has ended, and says how for as long as it is asked for. */
    }
    outputs->calibration_state = calibration->state;
    outputs->threshold_ma = calibration->threshold_ma;
}
