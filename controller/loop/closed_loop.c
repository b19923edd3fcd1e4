/* The one closed loop: a driver, the sensors and their faults, a controller, the valves, and a plant.
 * It works on one table, with a row for each signal and a column for each sample. run_table.py names the rows. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "rows.h"

#define PILE_GIVE_M 0.05 /* a vehicle that has backed out by more is clear of the pile */
#define SPRUNG_SHARE 0.1
#define AT(row, sample) (run->table[((row) * run->samples) + (sample)])
#define NOW(row) AT(row, run->sample)

/* The structs mirror those of compiled_loop.py. */
typedef struct {
    int64_t row;
    int64_t effect;
    double constant;
    const double *sizes; /* for each sample; 0 is off */
    double dropped_pct;
} input_fault;

typedef struct {
    int64_t row;
    int64_t is_integer;
} field;

typedef struct {
    double threshold_ma;
    double end_ma;
} coil;

typedef struct {
    double direction;
    double pedal_pct;
    double distance_m;
} leg;

typedef struct closed_loop {
    double *table;
    double *states; /* a row for each sample */
    int64_t samples;
    int64_t sample;
    int64_t ending;
    double period_s;

    /* The controller is compiled code, or is called back, or has its outputs in the table already. */
    void (*compiled_step)(void *state, const void *inputs, void *outputs);
    void *controller;
    const field *inputs;
    const field *outputs;
    int64_t input_count;
    int64_t output_count;
    int (*call_step)(int64_t sample); /* these return 0 to end the run */
    int (*call_restart)(int64_t sample, int kept);
    int64_t operated; /* through the drive function */

    double pressure_step_bar;
    double speed_step_rpm;
    double lowest_speed_rpm;
    int64_t has_pressure;
    int64_t has_direction;
    input_fault *faults;
    int64_t fault_count;
    double last_inputs[INPUT_ROWS];

    coil coils[COILS];
    double deadband;
    double pump_max_cc;
    double unpowered_motor_cc;
    double powered_motor_cc;
    int64_t delay_samples;
    double first_command[COMMANDS];
    double parking_step; /* of its travel, in a sample */
    double parking_travel;
    double released_pct; /* what the drive pedal reads at rest, and for each % of its travel */
    double pedal_scale;

    const leg *route;
    int64_t legs;
    int64_t leg;
    int64_t route_start;
    double position_m;
    double speed_m_s;
    double turned_at_m;
    double pile_face_m;
    double pile_depth_m;

    /* The plant: these point into the integrator's record. */
    double command[COMMANDS];
    const double *state;
    const double *readings; /* true, and then behind the sensors' lags */
    const double *peak_pressure;
    const int64_t *diverged;
    int64_t state_count;
    double stall_rpm;
    const double *body_speed; /* these three are NULL without a vehicle */
    double *added_parking_brake;
    double *added_drawbar_kn;
    double metres_per_radian;
} closed_loop;

const int64_t closed_loop_size = sizeof(closed_loop);

static double clamp(double value, double low, double high)
{
    return (value < low) ? low : ((value > high) ? high : value);
}

static void follow_route(closed_loop *run)
{
    const leg *now = &run->route[(run->leg < run->legs) ? run->leg : (run->legs - 1)];
    const double covered_m = now->direction * (run->position_m - run->turned_at_m);

    NOW(CAB_direction) = now->direction;
    NOW(CAB_drive_pedal_pct) = (run->leg < run->legs) ? now->pedal_pct : 0.0;
    if ((run->leg < run->legs) && ((covered_m < 0.0) || (covered_m >= now->distance_m))) {
        run->turned_at_m = run->position_m;
        run->leg += covered_m >= now->distance_m;
    }
}

/* A vehicle that speeds up forward throws the driver back, and so takes the foot off the pedal. */
static void work_controls(closed_loop *run, double acceleration_m_s2)
{
    if ((run->legs > 0) && (run->sample >= run->route_start)) {
        follow_route(run);
    }
    const double meant_pct = NOW(CAB_drive_pedal_pct);
    const double shaken_pct = clamp(meant_pct - (NOW(SWITCH_foot_shake_pct) * acceleration_m_s2), 0.0, 100.0);

    NOW(CAB_shaken_pedal_pct) = (meant_pct > 0.0) ? shaken_pct : 0.0;
    NOW(IN_drive_pedal_pct) = run->released_pct + (run->pedal_scale * NOW(CAB_shaken_pedal_pct));
    NOW(IN_drive_pedal_check_pct) = NOW(IN_drive_pedal_pct);
    NOW(IN_forward) = NOW(CAB_direction) > 0.0;
    NOW(IN_reverse) = NOW(CAB_direction) < 0.0;
}

/* It resists by how far the vehicle has got into it, and lets go of one that backs out. */
static double pile_kn(closed_loop *run)
{
    const double stiffness = NOW(SWITCH_pile_n_per_m);
    const double inward = (stiffness > 0.0) ? 1.0 : -1.0;

    if (stiffness == 0.0) {
        run->pile_face_m = run->position_m;
        run->pile_depth_m = 0.0;
        return 0.0;
    }
    const double depth_m = inward * (run->position_m + (0.5 * run->period_s * run->speed_m_s) - run->pile_face_m);
    const bool backing = (inward * run->speed_m_s) < 0.0;

    run->pile_depth_m = fmax(run->pile_depth_m, depth_m);
    return (backing || (depth_m < (run->pile_depth_m - PILE_GIVE_M))) ? 0.0
                                                                      : (1e-3 * fabs(stiffness) * run->pile_depth_m);
}

static void move_vehicle(closed_loop *run)
{
    const double before_m_s = run->speed_m_s;

    run->speed_m_s = *run->body_speed * run->metres_per_radian;
    run->position_m += 0.5 * run->period_s * (before_m_s + run->speed_m_s);
    NOW(PLANT_pile_kn) = pile_kn(run);
    *run->added_drawbar_kn = NOW(PLANT_pile_kn);
    if (run->operated) {
        work_controls(run, (run->speed_m_s - before_m_s) / run->period_s);
    }
}

static double quantised(double value, double step)
{
    return (step > 0.0) ? ((rint(value / step) * step) + 0.0) : value; /* The sum leaves no negative zero. */
}

static double with_fault(input_fault *fault, double size, double good, double last)
{
    switch (fault->effect) {
    case EFFECT_stuck:
        return last;
    case EFFECT_sign:
        return -good;
    case EFFECT_scale:
        return good * (1.0 + (size / 100.0));
    case EFFECT_offset:
        return good + size;
    case EFFECT_flipped:
        return good == 0.0;
    case EFFECT_dropout: /* as evenly as its share allows */
        fault->dropped_pct += size;
        if (fault->dropped_pct < 100.0) {
            return good;
        }
        fault->dropped_pct -= 100.0;
        return 0.0;
    default:
        return fault->constant;
    }
}

static void read_sensors(closed_loop *run)
{
    const double *lagged = &run->readings[READINGS];
    const bool turning = fabs(lagged[READING_motor_rpm]) >= run->lowest_speed_rpm;

    NOW(IN_pressure_bar) = quantised(lagged[READING_pressure_bar] + NOW(NOISE_pressure_bar), run->pressure_step_bar);
    NOW(IN_pump_rpm) = quantised(lagged[READING_pump_rpm] + NOW(NOISE_pump_rpm), run->speed_step_rpm);
    NOW(IN_motor_rpm) = turning ? quantised(lagged[READING_motor_rpm] + NOW(NOISE_motor_rpm), run->speed_step_rpm)
                                : 0.0;
    NOW(IN_pressure_bar) = run->has_pressure ? NOW(IN_pressure_bar) : 0.0;
    NOW(IN_motor_rpm) = run->has_direction ? NOW(IN_motor_rpm) : fabs(NOW(IN_motor_rpm));
    for (int64_t i = 0; i < run->fault_count; i++) {
        input_fault *fault = &run->faults[i];

        if (fault->sizes[run->sample] != 0.0) {
            const double last = (run->sample > 0) ? AT(fault->row, run->sample - 1) : run->last_inputs[fault->row];

            NOW(fault->row) = with_fault(fault, fault->sizes[run->sample], NOW(fault->row), last);
        }
    }
}

static void step_compiled(closed_loop *run)
{
    union {
        float real;
        uint32_t integer;
    } inputs[INPUT_ROWS], outputs[2 * OUTPUT_ROWS];

    for (int64_t i = 0; i < run->input_count; i++) {
        if (run->inputs[i].is_integer) {
            inputs[i].integer = (uint32_t)NOW(run->inputs[i].row);
        } else {
            inputs[i].real = (float)NOW(run->inputs[i].row);
        }
    }
    run->compiled_step(run->controller, inputs, outputs);
    for (int64_t i = 0; i < run->output_count; i++) {
        NOW(run->outputs[i].row) = run->outputs[i].is_integer ? (double)outputs[i].integer : (double)outputs[i].real;
    }
}

/* While the ECU is away, the table holds the outputs of one that is off. */
static int64_t step_controller(closed_loop *run)
{
    const bool lost = NOW(SWITCH_fault_power_loss) != 0.0;
    const bool back = (run->sample > 0) && (AT(SWITCH_fault_ecu_away, run->sample - 1) != 0.0);
    double sum = 0.0;

    if (NOW(SWITCH_fault_ecu_away) != 0.0) {
        return ENDING_NONE;
    }
    if ((lost || back || (NOW(SWITCH_fault_restart) != 0.0)) && (run->call_restart != NULL) &&
        !run->call_restart(run->sample, !lost && (run->sample > 0))) {
        return ENDING_BROKEN_OFF;
    }
    if (run->compiled_step != NULL) {
        step_compiled(run);
    } else if ((run->call_step != NULL) && !run->call_step(run->sample)) {
        return ENDING_BROKEN_OFF;
    }
    for (int64_t i = 0; i < run->output_count; i++) {
        sum += NOW(run->outputs[i].row);
    }
    return isfinite(sum) ? ENDING_NONE : ENDING_NOT_A_NUMBER;
}

static double coil_share(const coil *own, double current_ma)
{
    return (current_ma - own->threshold_ma) / (own->end_ma - own->threshold_ma);
}

/* A pump coil's threshold is the edge of the deadband. The valve's play, errors and lags are the plant's. */
static double pump_push(const closed_loop *run, const coil *own, double current_ma)
{
    return (current_ma > 0.0) ? fmax(run->deadband + ((1.0 - run->deadband) * coil_share(own, current_ma)), 0.0) : 0.0;
}

/* A motor that is smallest with no current comes to that stop from the other side, and its spring takes up the play. */
static double motor_share(const closed_loop *run, double current_ma)
{
    const double least = (run->unpowered_motor_cc < run->powered_motor_cc) ? -SPRUNG_SHARE : 0.0;

    return clamp(coil_share(&run->coils[COIL_motor], current_ma), least, 1.0);
}

static double coil_gives(double sound, double open, double shorted, double unpowered, double full)
{
    return (shorted != 0.0) ? full : ((open != 0.0) ? unpowered : sound);
}

/* What the valves are told. The pump's two coils push against each other. */
static void drive_valves(closed_loop *run)
{
    double forward_cc = fmax(NOW(OUT_pump_cc), 0.0);
    double reverse_cc = fmax(-NOW(OUT_pump_cc), 0.0);
    double motor_cc = NOW(OUT_motor_cc);

    if (run->operated) {
        const double motor = motor_share(run, NOW(OUT_motor_ma));

        forward_cc = run->pump_max_cc * pump_push(run, &run->coils[COIL_forward], NOW(OUT_forward_ma));
        reverse_cc = run->pump_max_cc * pump_push(run, &run->coils[COIL_reverse], NOW(OUT_reverse_ma));
        motor_cc = run->unpowered_motor_cc - (motor * (run->unpowered_motor_cc - run->powered_motor_cc));
    }
    NOW(VALVE_pump_cc) = coil_gives(forward_cc, NOW(SWITCH_fault_forward_coil_open),
                                    NOW(SWITCH_fault_forward_coil_shorted), 0.0, run->pump_max_cc) -
                         coil_gives(reverse_cc, NOW(SWITCH_fault_reverse_coil_open),
                                    NOW(SWITCH_fault_reverse_coil_shorted), 0.0, run->pump_max_cc);
    NOW(VALVE_motor_cc) = coil_gives(motor_cc, NOW(SWITCH_fault_motor_coil_open), NOW(SWITCH_fault_motor_coil_shorted),
                                     run->unpowered_motor_cc, run->powered_motor_cc);
    NOW(VALVE_engine_set_rpm) = run->operated ? NOW(OUT_engine_request_rpm) : NOW(OUT_engine_set_rpm);
}

/* The scenario's own brake is in the table already. The controller's request comes on top of it. */
static void work_parking_brake(closed_loop *run)
{
    const double wanted = (run->operated ? NOW(OUT_apply_parking_brake) : NOW(OUT_parking_brake_request)) != 0.0;

    run->parking_travel = clamp(wanted, run->parking_travel - run->parking_step,
                                run->parking_travel + run->parking_step);
    *run->added_parking_brake = fmax(run->parking_travel - NOW(PLANT_parking_brake), 0.0);
    NOW(PLANT_parking_brake) += *run->added_parking_brake;
}

static void command_plant(closed_loop *run)
{
    const int64_t sent = run->sample - run->delay_samples;

    for (int i = (NOW(SWITCH_fault_swash_stuck) != 0.0) ? COMMAND_engine_set_rpm : 0; i < COMMANDS; i++) {
        run->command[i] = (sent >= 0) ? AT(VALVE_pump_cc + i, sent) : run->first_command[i];
    }
}

static int64_t end_sample(closed_loop *run)
{
    NOW(PLANT_peak_pressure_bar) = *run->peak_pressure;
    if (*run->diverged) {
        return ENDING_DIVERGED;
    }
    if (run->readings[READING_pump_rpm] <= run->stall_rpm) {
        return ENDING_STALLED;
    }
    return ((run->sample + 1) == run->samples) ? ENDING_COMPLETE : ENDING_NONE;
}

/* Call at each sample instant, with `sample` at -1 before the first. While it returns true, hold `command` on the plant
 * for a period. Once it returns false, `sample` is the number of samples that the run has. */
bool on_sample(closed_loop *run)
{
    run->ending = (run->sample < 0) ? ENDING_NONE : end_sample(run);
    run->sample++;
    if (run->ending != ENDING_NONE) {
        return false;
    }
    memcpy(&run->states[run->sample * run->state_count], run->state, (size_t)run->state_count * sizeof(double));
    for (int i = 0; i < READINGS; i++) {
        NOW(TRUE_pressure_bar + i) = run->readings[i];
    }
    if (run->body_speed != NULL) {
        move_vehicle(run);
    }
    read_sensors(run);
    run->ending = step_controller(run);
    if (run->ending != ENDING_NONE) {
        return false;
    }
    drive_valves(run);
    if (run->body_speed != NULL) {
        work_parking_brake(run);
    }
    command_plant(run);
    return true;
}

/* The whole run, on the integrator of plant/simulate/integrator.c. */
void run_alone(closed_loop *run, void (*advance)(void *, int64_t, const double *, double, double, void *), void *plant,
               double tolerance)
{
    while (on_sample(run)) {
        advance(plant, 1, run->command, run->period_s, tolerance, NULL);
    }
}
