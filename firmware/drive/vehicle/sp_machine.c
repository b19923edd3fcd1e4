#include "sp_machine.h"

#include "sp_allocation.h"
#include "sp_demand.h"
#include "sp_ramp.h"
#include "sp_tuning.h"

#define FOLLOWING_SHARE 0.65f /* of its command: ordinary slip and a sensor's error leave a vehicle more */

static const sp_model_parameters *const model = &sp_model_data;

static void start_observing(sp_machine *machine, const sp_command *last)
{
    sp_observer_start(&machine->observer, &machine->health.screened, last);
    sp_set_point_start(&machine->set_point, &machine->health.screened, &machine->observer);
    sp_wear_start(&machine->wear, last);
    machine->ratio = model->per_knee * sp_allocation_ratio(last);
    machine->observing = true;
}

void sp_machine_init(sp_machine *machine, sp_pi_gains *gains)
{
    sp_tuning_apply(&sp_default_tuning, machine, gains);
}

/* Without a pressure, it takes both speeds to show a load. */
static bool speed_is_seen(const sp_machine *machine)
{
    const sp_health *health = &machine->health;

    return (SP_PRESSURE_SENSOR != 0) ? (!sp_has_failed(&health->motor_speed) && !health->stale)
                                     : sp_health_speeds_are_sound(health);
}

/* The speed that the driver asks for, per unit. */
static float demand_of(const sp_machine *machine)
{
    const float engine_rpm = sp_observer_pump_rpm(&machine->observer);
    const bool blind = sp_observer_misses_descents(&machine->observer);
    const float asked = sp_demand_motor_rpm(&machine->health.screened, engine_rpm) / model->unit_speed_rpm;
    const float speed = speed_is_seen(machine) ? asked
                                               : sp_shift_blind_speed(asked, machine->observer.engine.set_point);

    /* A stuck valve may free itself at any time. And the ratio must not make up for an engine that is slowed in a runaway. */
    const float slowed = sp_share(engine_rpm / sp_max(machine->health.screened.engine_demand_rpm, SP_LEAST_PUMP_RPM));
    const float denied = machine->requests.runaway ? (sp_requests_data.taken_back_share * slowed) : 1.0f;

    if (machine->requests.bursting) {
        return 0.0f;
    }
    return (blind || sp_health_not_following(&machine->health) || machine->requests.runaway)
               ? (denied * sp_clamp(speed, -machine->handling.creep, machine->handling.creep))
               : speed;
}

static sp_request request_for(const sp_machine *machine, float speed)
{
    return sp_handling_request(&machine->handling, &machine->holding, &machine->observer, speed, machine->ratio);
}

/* Works out the operating point, and the limits there. */
static sp_operating_point assess(sp_machine *machine, const sp_request *request)
{
    sp_operating_point point = sp_goal_point(&machine->observer, request, machine->ratio, machine->rate);

    sp_shift_foresee(&machine->shift, &point);
    sp_limits_step(&machine->limits, &point, &machine->observer, request);
    sp_shift_step(&machine->shift, &point, &machine->observer, speed_is_seen(machine));
    return point;
}

void sp_machine_take_over(sp_machine *machine, sp_situation *now, const sp_measurement *measurement,
                          const sp_command *last)
{
    const bool neutral = sp_demand_in_neutral(measurement);

    sp_health_start(&machine->health, measurement, last);
    sp_shift_start(&machine->shift, last);
    start_observing(machine, last);
    machine->standstill.state = neutral ? SP_STANDSTILL_HOLDING : SP_STANDSTILL_DRIVING;
    machine->commanded_rpm = neutral ? 0.0f : measurement->motor_rpm;
    const sp_request request = request_for(machine, demand_of(machine));

    now->point = assess(machine, &request);
}

/* A reading can only lower the command: one that is stuck high would launch a parked vehicle. */
void sp_machine_wake(sp_machine *machine, const sp_measurement *measurement, sp_command *last)
{
    if (!machine->observing) {
        const float kept = sp_allocation_ratio(last);
        const float engine_rpm = sp_pump_rpm_in_range(measurement->pump_rpm)
                                     ? sp_max(measurement->pump_rpm, sp_checks_data.stalled_rpm)
                                     : sp_operator_data.engine_rpm.max;
        const float seen = sp_motor_rpm_in_range(measurement->motor_rpm) ? (measurement->motor_rpm / engine_rpm) : 0.0f;
        const float ratio = sp_clamp(seen, sp_min(kept, 0.0f), sp_max(kept, 0.0f));

        /* The swash plates are still driving hard against the parking brake, which the outage has applied. */
        machine->held_up = (sp_abs(ratio) < (0.5f * sp_abs(kept))) &&
                           ((sp_direction(kept) * measurement->pressure_bar) > (SP_RELIEVING * model->relief_bar));
        sp_shift_start(&machine->shift, last);
        last->motor_cc = sp_max(sp_shift_wanted_cc(&machine->shift, ratio), sp_allocation_data.motor_cc.min);
        sp_allocation_displacements(&machine->shift, ratio, last);
        sp_health_wake(&machine->health, last, engine_rpm, seen);
    }
}

uint32_t sp_machine_check(sp_machine *machine, const sp_measurement *measurement, const sp_command *last)
{
    const float ratio = model->per_knee * sp_allocation_ratio(last);
    const float lever_rpm = machine->health.screened.engine_demand_rpm;

    sp_health_step(&machine->health, measurement, last, machine->commanded_rpm != 0.0f);
    if (!machine->observing) {
        start_observing(machine, last);
    }
    machine->rate = (ratio - machine->ratio) / SP_SAMPLE_TIME_S;
    machine->ratio = ratio;
    const sp_input_findings findings = {.failed_signals = sp_health_failed_signals(&machine->health),
                                        .speed_jumped = sp_motor_sensor_jumped(&machine->health.motor_sensor),
                                        .speed_stuck = sp_motor_sensor_stuck(&machine->health.motor_sensor)};
    sp_measurement seen = machine->health.screened;

    /* The drive function's request reaches the engine only with this sample's outputs. */
    seen.engine_demand_rpm = machine->handling.operated ? lever_rpm : seen.engine_demand_rpm;
    sp_observer_step(&machine->observer, &seen, last, &findings, machine->handling.brake);
    sp_handling_observe(&machine->holding, &machine->handling, &machine->observer, last->parking_brake_request != 0u);
    const uint32_t fault = sp_health_must_stop(&machine->health);

    return ((fault == SP_STATUS_OK) && machine->requests.seized) ? SP_STATUS_IMPLAUSIBLE : fault;
}

bool sp_machine_at_rest(const sp_machine *machine)
{
    return sp_demand_in_neutral(&machine->health.screened) && (machine->commanded_rpm == 0.0f);
}

static void set_engine(sp_machine *machine, float demand, sp_command *command)
{
    const sp_set_point_situation now = {.screened = &machine->health.screened,
                                        .observer = &machine->observer,
                                        .demand = demand,
                                        .sound = sp_health_failed_signals(&machine->health) == 0u,
                                        .gliding = !machine->handling.operated && (machine->commanded_rpm != 0.0f)};

    sp_set_point_step(&machine->set_point, &now, command);
}

/* A small motor holds no hill, so it is shrunk only for a vehicle that follows its command: not with a dead pump. A
 * two-position motor does not follow the ratio, and its shift sees to that itself. */
static float most_ratio(const sp_machine *machine)
{
    const sp_motor_sensor *sensor = &machine->health.motor_sensor;
    const float followed = sp_abs(sensor->rpm) /
                           (FOLLOWING_SHARE * model->unit_speed_rpm * machine->observer.engine.speed);
    const bool telling = (SP_TWO_POSITION_MOTOR == 0) && sensor->fresh && !sp_motor_sensor_jumped(sensor);

    return telling ? sp_max(followed, 1.0f) : model->top_ratio;
}

static void move(const sp_machine *machine, const sp_operating_point *point, float rate, sp_command *command)
{
    const float ratio = point->way * sp_min(point->ratio + (SP_SAMPLE_TIME_S * rate), most_ratio(machine));

    sp_allocation_displacements(&machine->shift, ratio / model->per_knee, command);
}

static void move_within_limits(const sp_machine *machine, const sp_operating_point *point, float rate,
                               sp_command *command)
{
    const bool doubtful = sp_health_not_following(&machine->health);
    /* Nothing adds stroke to a runaway, not even to relieve the engine; nor against the demand, to a doubtful valve. */
    const bool unasked = machine->requests.runaway || (doubtful && (point->wanted_speed <= 0.0f));
    const float within = sp_clamp(rate, machine->limits.rate.min, machine->limits.rate.max);
    const float limited = unasked ? sp_min(within, 0.0f) : within;
    /* Nor does such a valve hold the vehicle back beyond neutral. */
    const float to_neutral = sp_min(-point->ratio / SP_SAMPLE_TIME_S, 0.0f);

    command->active_limit = sp_limits_active(&machine->limits, rate);
    move(machine, point, doubtful ? sp_max(limited, to_neutral) : limited, command);
}

/* Engine and circuit are protected here too: against a brake, what a stop has left of the command can stall it. */
static void stand(sp_machine *machine, const sp_operating_point *point, bool limping, sp_command *command)
{
    const bool may_hold = (SP_PRESSURE_SENSOR != 0) && (SP_SPEED_HAS_A_SIGN != 0) && !limping &&
                          (machine->holding.parking_brake < 1.0f);
    const float ratio = sp_standstill_step(&machine->standstill, &machine->observer, machine->ratio, may_hold);
    const bool strained = (machine->limits.high_by != SP_LIMIT_AUTHORITY) && (machine->limits.rate.max < 0.0f);
    const float most = strained ? sp_max(point->ratio + (SP_SAMPLE_TIME_S * machine->limits.rate.max), 0.0f) : 1.0f;

    machine->commanded_rpm = 0.0f;
    sp_allocation_displacements(&machine->shift, sp_clamp(ratio, -most, most) / model->per_knee, command);
}

/* It is never 0, which is for a standstill. */
static void note_the_command(sp_machine *machine, const sp_operating_point *point, sp_command *command)
{
    machine->commanded_rpm = point->way * sp_max(sp_ramp_speed(point) * model->unit_speed_rpm, 1.0f);
    command->ratio_target = point->way * point->wanted_speed / (point->engine * model->per_knee);
}

bool sp_machine_drive(sp_machine *machine, sp_situation *now, sp_command *command)
{
    const bool limping = sp_machine_must_limp(machine) != SP_STATUS_OK;
    const sp_request request = request_for(machine, demand_of(machine));
    const bool stopped = (machine->standstill.state != SP_STANDSTILL_DRIVING) ||
                         sp_standstill_reached(&machine->observer, machine->ratio);

    machine->held_up = false;
    set_engine(machine, request.speed, command);
    now->point = assess(machine, &request);
    if ((request.speed == 0.0f) && stopped) {
        stand(machine, &now->point, limping, command);
        return false;
    }
    machine->standstill.state = SP_STANDSTILL_DRIVING;
    note_the_command(machine, &now->point, command);
    if (limping) {
        move_within_limits(machine, &now->point, sp_ramp_open_loop(&now->point), command);
    }
    return !limping;
}

bool sp_machine_error_neglected(const sp_situation *now, const float *wanted)
{
    const sp_operating_point *point = &now->point;
    const float error = point->wanted_speed - point->speed;
    const float taken = model->pump_torque * point->plate_ratio * point->force;
    const sp_range easy = {-0.5f * point->absorbable_torque, 0.5f * point->available_torque};
    const bool unconstrained = sp_within(taken, &easy) &&
                               ((sp_abs(point->force) * point->gearing) < (0.5f * point->pressure_limit));
    const float acceleration = (wanted[0] * point->engine) + (point->ratio * point->engine_rate);

    return (sp_abs(error) > (sp_supervisor_data.diverging_error * model->per_knee * point->engine)) && unconstrained &&
           ((sp_direction(error) * acceleration) < (0.05f * point->speeding_up));
}

void sp_machine_issue(sp_machine *machine, const sp_situation *now, const float *wanted, sp_command *command)
{
    machine->wanted_rate = wanted[0];
    move_within_limits(machine, &now->point, sp_is_number(wanted[0]) ? wanted[0] : 0.0f, command);
}

/* The ratio never rises in a stop, whatever the engine does or is said to do. Nor does it stay above a vehicle that has
 * been slowed, as by an outage of the coils: it would drive it on. */
void sp_machine_stop(sp_machine *machine, sp_command *command)
{
    const sp_request request = request_for(machine, 0.0f);
    const sp_operating_point point = assess(machine, &request);
    const float rate = sp_clamp(sp_ramp_open_loop(&point), machine->limits.rate.min, machine->limits.rate.max);
    const float least_rate = (machine->requests.runaway ? point.slowing_down : point.least_slowing) / point.engine;
    const float matching = sp_requests_data.ahead_share * point.way * machine->observer.speed / point.engine;
    const float told = point.ratio - machine->dither_dip;
    const float ramped = sp_min(told + (SP_SAMPLE_TIME_S * sp_min(rate, -least_rate)), most_ratio(machine));
    const float ratio = sp_max(sp_health_speeds_are_sound(&machine->health) ? sp_min(ramped, matching) : ramped, 0.0f);

    machine->standstill.state = SP_STANDSTILL_RELEASING;
    machine->commanded_rpm = point.way * ratio * point.engine * model->unit_speed_rpm;
    sp_allocation_displacements(&machine->shift, point.way * ratio / model->per_knee, command);
}

/* With blocked wheels, a valve's hysteresis is worth most of the relief pressure. A dither of that width takes it away,
 * and the swash plate's lag smooths that out. */
void sp_machine_tell_the_valves(sp_machine *machine, sp_command *command)
{
    const sp_allocation_parameters *units = &sp_allocation_data;
    const bool driving = (machine->commanded_rpm != 0.0f) && (command->mode < SP_MODE_STOPPING);
    const float pushing = machine->limits.push.holding ? 1.0f : machine->observer.blocked;

    machine->dither_dip = 0.0f;
    if (driving && (pushing > 0.0f)) {
        const float size_cc = sp_min(pushing * model->dither * units->pump_cc.max, 0.5f * sp_abs(command->pump_cc));
        const float dither_cc = ((command->alive_count & 1u) != 0u) ? size_cc : -size_cc;
        const float ratio = sp_abs(sp_allocation_ratio(command));

        command->pump_cc = sp_clamp(command->pump_cc + dither_cc, units->pump_cc.min, units->pump_cc.max);
        machine->dither_dip = model->per_knee * sp_max(ratio - sp_abs(sp_allocation_ratio(command)), 0.0f);
    }
    command->motor_cc = sp_shift_told_cc(&machine->shift, command->motor_cc);
}
