#include "sp_machine.h"

#include "sp_allocation.h"
#include "sp_anti_stall.h"
#include "sp_authority.h"
#include "sp_braking.h"
#include "sp_demand.h"
#include "sp_governor.h"
#include "sp_limits.h"
#include "sp_pressure_limit.h"
#include "sp_tuning.h"

static float ratio_of(const sp_command *command)
{
    float ratio;

    sp_allocation_manipulated(command, &ratio);
    return ratio;
}

static void start_ramp_at(sp_machine *machine, float ratio)
{
    machine->ramped_ratio = ratio;
    machine->ramp.speed_rpm = ratio * machine->observer.engine_rpm;
}

static void start_observing(sp_machine *machine, const sp_command *last)
{
    sp_observer_start(&machine->observer, &machine->health.screened, last);
    sp_eco_start(&machine->eco, &machine->health.screened);
    sp_wear_start(&machine->wear, last);
    machine->observing = true;
}

void sp_machine_init(sp_machine *machine, sp_pi_gains *gains)
{
    sp_tuning_apply(&sp_default_tuning, machine, gains);
}

void sp_machine_take_over(sp_machine *machine, const sp_measurement *measurement, const sp_command *last)
{
    const bool neutral = sp_demand_in_neutral(measurement);

    sp_health_start(&machine->health, measurement, last);
    start_observing(machine, last);
    start_ramp_at(machine,
                  neutral ? 0.0f : (measurement->motor_rpm / sp_max(measurement->pump_rpm, SP_LEAST_PUMP_RPM)));
    machine->standstill.state = neutral ? SP_STANDSTILL_HOLDING : SP_STANDSTILL_DRIVING;
}

/* A reading can only lower the command: one that is stuck high would launch a parked vehicle. */
void sp_machine_wake(sp_machine *machine, const sp_measurement *measurement, sp_command *last)
{
    if (!machine->observing) {
        const float kept = ratio_of(last);
        const float engine_rpm = sp_pump_rpm_in_range(measurement->pump_rpm)
                                     ? sp_max(measurement->pump_rpm, sp_checks_data.stalled_rpm)
                                     : sp_operator_data.engine_rpm.max;
        const float seen = sp_motor_rpm_in_range(measurement->motor_rpm) ? (measurement->motor_rpm / engine_rpm) : 0.0f;
        const float ratio = sp_clamp(seen, sp_min(kept, 0.0f), sp_max(kept, 0.0f));

        last->motor_cc = sp_allocation_data.motor_cc.max / sp_motor_gearing(ratio);
        sp_allocation_displacements(&ratio, last);
        sp_health_wake(&machine->health, last, engine_rpm, seen);
        /* The coils' outage was a jolt already, and the next reset may come before a ramp has built up. */
        machine->ramp.step_rpm = (ratio == 0.0f) ? 0.0f : (-sp_direction(ratio) * sp_ramp_data.deceleration_rpm);
    }
}

uint32_t sp_machine_check(sp_machine *machine, const sp_measurement *measurement, const sp_command *last)
{
    sp_health_step(&machine->health, measurement, last, machine->ramp.speed_rpm != 0.0f);
    if (!machine->observing) {
        start_observing(machine, last);
    }
    sp_observer_step(&machine->observer, &machine->health.screened, last);
    return sp_health_must_stop(&machine->health);
}

bool sp_machine_at_rest(const sp_machine *machine)
{
    return sp_demand_in_neutral(&machine->health.screened) && (machine->ramp.speed_rpm == 0.0f);
}

/* Under a demanded ratio, the engine carries the ramp along. But not beyond the demand: revving the engine would speed
 * up a vehicle that is stopping. */
static float carried_by_engine_rpm(const sp_machine *machine, float wanted_rpm, float direction)
{
    const float carried_rpm = (machine->ramped_ratio * machine->observer.engine_rpm) - machine->ramp.speed_rpm;
    const float room_rpm = sp_max(direction * (wanted_rpm - machine->ramp.speed_rpm), 0.0f);

    return direction * sp_min(direction * carried_rpm, room_rpm);
}

static sp_work work_of(const sp_machine *machine, float direction, float wanted_rpm, float last_ratio)
{
    return (sp_work){.direction = direction,
                     .ratio = sp_max(direction * last_ratio, 0.0f),
                     .speed_rpm = sp_abs(machine->ramp.speed_rpm),
                     .driving_bar = direction * machine->health.screened.pressure_bar,
                     .lasting_bar = direction * machine->observer.pressure_bar,
                     .stopping = (direction * wanted_rpm) <= 0.0f,
                     .engine_seen = !sp_has_failed(&machine->health.pump_speed),
                     .speeds_agree = machine->health.plausibility.drifting == 0u};
}

/* Ratios are worked out for an engine that is not lugged. One that recovers would hold up a vehicle that is to slow. */
static void shed_the_engines_recovery(sp_machine *machine, float goal_rpm)
{
    const sp_observer *observer = &machine->observer;
    const bool lugged = observer->pump_rpm < observer->least_rpm;

    if (lugged && (goal_rpm < sp_abs(observer->motor_rpm)) && (goal_rpm < sp_abs(machine->ramp.speed_rpm))) {
        const float recovered = observer->pump_change_rpm / sp_max(observer->pump_rpm, sp_checks_data.stalled_rpm);

        machine->ramp.speed_rpm *= 1.0f - sp_clamp(recovered, 0.0f, 1.0f);
    }
}

/* Returns the limits that it kept to. */
static sp_steps follow(sp_machine *machine, float wanted_rpm, bool by_ratio, sp_steps shares, float last_ratio)
{
    const float engine_rpm = machine->observer.engine_rpm;
    const sp_work work = work_of(machine, sp_ramp_direction(&machine->ramp, wanted_rpm), wanted_rpm, last_ratio);
    const sp_steps limits = sp_handling_destroke(&machine->handling, &machine->observer, work,
                                                 sp_limits_steps(&machine->observer, work), wanted_rpm);
    const float carried_rpm = by_ratio ? carried_by_engine_rpm(machine, wanted_rpm, work.direction) : 0.0f;
    const float most_rpm = sp_allocation_data.ranges[SP_RATIO].max * engine_rpm;

    shed_the_engines_recovery(machine, work.direction * wanted_rpm);
    sp_ramp_step(&machine->ramp, wanted_rpm, carried_rpm, limits, shares, sp_motor_gearing(last_ratio));
    machine->ramp.speed_rpm = sp_clamp(machine->ramp.speed_rpm, -most_rpm, most_rpm);
    machine->ramped_ratio = machine->ramp.speed_rpm / engine_rpm;
    const bool behind = work.speed_rpm < (sp_demand_data.behind_share * work.direction * wanted_rpm);

    machine->held_back = behind && ((work.direction * machine->ramp.step_rpm) >= limits.up);
    return limits;
}

/* What feedback had added becomes part of the ramp, so that it leaves without a bump. */
static void open_the_loop(sp_machine *machine, float last_ratio)
{
    if (!machine->open_loop) {
        start_ramp_at(machine, last_ratio);
    }
    machine->open_loop = true;
}

/* The law follows the ramp's change, and may add what the ramp leaves of the limits on acceleration. */
static void bound(const sp_machine *machine, float ramped_change, sp_steps limits, float direction, float leakage,
                  sp_situation *now)
{
    const float per_rpm = 1.0f / machine->observer.engine_rpm;
    const float last = direction * now->last[SP_RATIO];
    const float followed = last + (direction * ramped_change);
    const float step_rpm = direction * machine->ramp.step_rpm;
    const float acceleration_rpm = sp_authority_data.acceleration_rpm * sp_ramp_launch_share(machine->ramp.speed_rpm);
    const float spare_rpm = sp_max(sp_min(acceleration_rpm, limits.up) - step_rpm, 0.0f);
    /* Against a brake it would wind up, and with a broken wire it would speed the vehicle up. */
    const float most_rise_rpm = machine->observer.speed_vanished ? 0.0f : spare_rpm;
    /* While a ramp down is speeding the engine up, the ratio falls by itself. */
    const float driven = sp_min(machine->observer.braking_rpm / sp_limits_data.driven_rpm, 1.0f);
    const float falling_share = 1.0f - ((step_rpm < 0.0f) ? driven : 0.0f);
    /* Blocked wheels are not the plant that a law is designed for. */
    const float free_share = 1.0f - sp_pressure_limit_blocked(&machine->observer, direction);
    const float most_fall_rpm = free_share * falling_share *
                                sp_max(sp_authority_data.deceleration_rpm + step_rpm, 0.0f);
    float most = followed + (most_rise_rpm * per_rpm);
    float least = followed - (most_fall_rpm * per_rpm);

    most = sp_max(sp_governor_most(&machine->observer, &machine->ramp, direction, followed, most), least);
    if (limits.up < 0.0f) { /* It also takes back what feedback has added, though not beyond neutral. */
        const float neutral = sp_min(last, 0.0f);

        most = sp_max(sp_min(most, last + (limits.up * per_rpm)), neutral);
        least = sp_clamp(least, neutral, most);
    }
    const sp_range authority = sp_authority_range(machine->ramped_ratio, leakage);

    now->reference = machine->ramped_ratio;
    now->low[SP_RATIO] = sp_clamp((direction > 0.0f) ? least : -most, authority.min, authority.max);
    now->high[SP_RATIO] = sp_clamp((direction > 0.0f) ? most : -least, authority.min, authority.max);
}

/* In eco mode a raised set-point dwells, or it would hunt. After a failure it is handed back without a surge. */
static void set_engine(sp_machine *machine, sp_command *command)
{
    const sp_measurement *screened = &machine->health.screened;
    const float last_rpm = command->engine_set_rpm;
    const bool sagging = machine->observer.pump_rpm < sp_anti_stall_sagging_rpm(&machine->observer);
    const bool labouring = sagging || machine->held_back;
    const bool sound = sp_health_failed_signals(&machine->health) == 0u;
    float wanted_rpm = sp_eco_step(&machine->eco, screened, machine->observer.load_nm, sound && !labouring);

    if (last_rpm > 0.0f) {
        if (!sound && !labouring) {
            wanted_rpm = sp_min(wanted_rpm, last_rpm + sp_demand_data.falling_rpm);
        }
        if (wanted_rpm > last_rpm) {
            machine->dwell_left = sp_demand_data.dwell_samples;
        }
    }
    if (machine->dwell_left > 0u) {
        machine->dwell_left--;
        wanted_rpm = sp_max(wanted_rpm, (last_rpm > 0.0f) ? last_rpm : screened->engine_demand_rpm);
    }
    command->engine_set_rpm = sp_demand_engine_set_rpm(screened, wanted_rpm, last_rpm);
    sp_eco_report(screened, command);
}

/* In a hurry, the ramp outruns the swash plates. The standstill's slow release must not take over until they are there. */
static bool outrun(const sp_machine *machine, float last_ratio, float leakage)
{
    const float step = sp_allocation_data.pump_step_cc / sp_allocation_data.motor_cc.max;
    const sp_range authority = sp_authority_range(0.0f, leakage);
    const sp_range within_a_step = {authority.min - step, authority.max + step};

    return (machine->standstill.state == SP_STANDSTILL_DRIVING) && !sp_within(last_ratio, &within_a_step);
}

/* Engine and circuit are protected here too: against a brake, what a stop has left of the command can stall it. */
static void stand(sp_machine *machine, float leakage, float last_ratio, sp_command *command)
{
    const sp_measurement *screened = &machine->health.screened;
    const sp_work work = work_of(machine, sp_direction(last_ratio), 0.0f, last_ratio);
    const sp_steps limits = sp_limits_steps(&machine->observer, work);
    const float up_cc = limits.up * sp_allocation_data.motor_cc.max / machine->observer.engine_rpm;
    const float most_cc = sp_max(sp_abs(command->pump_cc) + up_cc, 0.0f);
    const float last_cc = command->pump_cc;

    machine->ramped_ratio = 0.0f;
    machine->open_loop = false;
    machine->held_back = false;
    machine->unbraked_rpm = 0.0f;
    sp_standstill_step(&machine->standstill, &machine->observer, screened->pressure_bar,
                       sp_handling_held_leakage(&machine->handling, leakage), command);
    command->pump_cc = sp_handling_stand(&machine->handling, &machine->observer, screened->pressure_bar, last_cc,
                                         command->pump_cc);
    if (limits.up < 0.0f) {
        command->pump_cc = sp_clamp(command->pump_cc, -most_cc, most_cc);
    }
}

/* Under a brake the ramp runs ahead of the vehicle. As the brake is released it goes back, or the drive would brake on. */
static void catch_the_vehicle(sp_machine *machine)
{
    const float direction = sp_direction(machine->unbraked_rpm);
    const float caught_rpm = sp_min(direction * machine->observer.motor_rpm / sp_requests_data.ahead_share,
                                    direction * machine->unbraked_rpm);

    if (machine->handling.braking_rpm == 0.0f) {
        if ((caught_rpm > (direction * machine->ramp.speed_rpm)) && machine->was_braked &&
            sp_health_speeds_are_sound(&machine->health)) {
            machine->ramp.speed_rpm = direction * caught_rpm;
        }
        machine->unbraked_rpm = machine->ramp.speed_rpm;
    }
    machine->was_braked = machine->handling.braking_rpm > 0.0f;
}

/* A stuck valve may free itself at any time. And the ratio must not make up for an engine that is slowed in a runaway. */
static float limp_home_rpm(const sp_machine *machine, float wanted_rpm)
{
    const float creep_rpm = machine->handling.creep_rpm;
    const float set_rpm = machine->observer.set_rpm;
    const float slowed = set_rpm /
                         sp_max(sp_max(machine->health.screened.engine_demand_rpm, set_rpm), SP_LEAST_PUMP_RPM);
    const float share = machine->requests.runaway ? (sp_requests_data.taken_back_share * slowed) : 1.0f;

    return (sp_health_not_following(&machine->health) || machine->requests.runaway)
               ? (share * sp_clamp(wanted_rpm, -creep_rpm, creep_rpm))
               : wanted_rpm;
}

bool sp_machine_drive(sp_machine *machine, const sp_law *law, sp_situation *now, sp_command *command)
{
    const sp_measurement *screened = &machine->health.screened;
    const bool limping = sp_machine_must_limp(machine) != SP_STATUS_OK;
    const float last_ratio = now->last[SP_RATIO];
    const float leakage = sp_authority_leakage(&machine->observer, last_ratio);
    float wanted_rpm = sp_demand_motor_rpm(screened, machine->observer.engine_rpm);

    set_engine(machine, command);
    if ((wanted_rpm == 0.0f) && (machine->ramp.speed_rpm == 0.0f) && !outrun(machine, last_ratio, leakage)) {
        stand(machine, limping ? 0.0f : leakage, last_ratio, command);
        return false;
    }
    machine->standstill.state = SP_STANDSTILL_DRIVING;
    if (limping) {
        open_the_loop(machine, last_ratio);
        wanted_rpm = limp_home_rpm(machine, wanted_rpm);
        if ((wanted_rpm * leakage) > 0.0f) { /* or a crawl up a hill would roll back */
            wanted_rpm += sp_authority_data.limp_leakage_share * leakage * machine->observer.engine_rpm;
        }
    }
    catch_the_vehicle(machine);
    const float before = machine->ramped_ratio;
    const float direction = sp_ramp_direction(&machine->ramp, wanted_rpm);
    const sp_steps shares = sp_handling_shares(&machine->handling, (law->ramp_share != NULL) ? *law->ramp_share : 1.0f,
                                               limping);
    const sp_steps limits = follow(machine, wanted_rpm, screened->by_speed == 0u, shares, last_ratio);

    command->ratio_target = machine->ramped_ratio;
    if (limping) {
        sp_allocation_displacements(&machine->ramped_ratio, command);
        return false;
    }
    machine->open_loop = false;
    bound(machine, machine->ramped_ratio - before, limits, direction, leakage, now);
    return true;
}

void sp_machine_feed_forward(const sp_machine *machine, sp_situation *now)
{
    const float leakage = sp_authority_hot_leakage(&machine->observer);

    now->reference += leakage;
    now->ratio += leakage;
}

void sp_machine_stop(sp_machine *machine, sp_command *command)
{
    const float last_ratio = ratio_of(command);

    open_the_loop(machine, last_ratio);
    (void)follow(machine, 0.0f, false, (sp_steps){.down = 1.0f, .up = 1.0f}, last_ratio);
    /* The ratio never rises in a stop, whatever the engine does or is said to do. */
    if (sp_abs(machine->ramped_ratio) > sp_abs(last_ratio)) {
        start_ramp_at(machine, last_ratio);
    }
    /* Nor does it stay above a vehicle that has been slowed, as by an outage of the coils: it would drive it on. */
    if (sp_health_speeds_are_sound(&machine->health)) {
        const float direction = sp_direction(last_ratio);
        const float most_rpm = sp_requests_data.ahead_share * sp_max(direction * machine->observer.motor_rpm, 0.0f);

        if (sp_abs(machine->ramp.speed_rpm) > most_rpm) {
            start_ramp_at(machine, direction * most_rpm / machine->observer.engine_rpm);
        }
    }
    machine->standstill.state = SP_STANDSTILL_NEUTRAL;
    command->ratio_target = machine->ramped_ratio;
    sp_allocation_displacements(&machine->ramped_ratio, command);
}

/* Without the lag of the observer's filter, in which a steep hill takes the engine past its limit. */
static float overrun_now_rpm(const sp_observer *observer, const sp_command *command)
{
    const float lag_samples = (1.0f / sp_observer_data.engine_gain) - 1.0f;
    const float pump_rpm = observer->pump_rpm + (lag_samples * observer->pump_change_rpm);

    return sp_braking_overrun_rpm(observer, pump_rpm, sp_abs(ratio_of(command)));
}

/* Without the engine's sensor, the motor tells how fast a descent drives it: even by the slowest swash plates. */
static float overrun_by_motor_rpm(const sp_machine *machine)
{
    const sp_range *possible = &machine->health.plausibility.possible_ratio;
    const float ratio = sp_max(sp_max(possible->max, -possible->min), sp_observer_data.least_coupled);

    return sp_abs(machine->observer.motor_rpm) / ratio;
}

/* Even a reading that has failed is believed as far as the motor's speed confirms it. */
static float overrun_rpm(const sp_machine *machine, const sp_measurement *measurement, const sp_command *command)
{
    const float read_rpm = sp_pump_rpm_in_range(measurement->pump_rpm) ? measurement->pump_rpm : 0.0f;
    const float screened_rpm = sp_has_failed(&machine->health.pump_speed)
                                   ? overrun_by_motor_rpm(machine)
                                   : overrun_now_rpm(&machine->observer, command);

    return sp_max(screened_rpm, sp_braking_overrun_rpm(&machine->observer, read_rpm, sp_abs(ratio_of(command))));
}

void sp_machine_report(sp_machine *machine, const sp_measurement *measurement, sp_command *command)
{
    const sp_health *health = &machine->health;
    const sp_range *possible = &health->plausibility.possible_ratio;
    /* Even a reading that has failed as implausible is believed here: it may be the swash plate that is stuck. */
    const bool believed = sp_motor_rpm_in_range(measurement->motor_rpm) && !health->stale;
    const float engine_rpm = sp_is_finite(measurement->pump_rpm) ? measurement->pump_rpm : 0.0f;
    const sp_requests_situation now = {.engine_rpm = overrun_rpm(machine, measurement, command),
                                       .motor_rpm = sp_abs(machine->observer.motor_rpm),
                                       .read_rpm = believed ? sp_abs(measurement->motor_rpm) : 0.0f,
                                       .possible_rpm = sp_max(possible->max, -possible->min) *
                                                       sp_max(engine_rpm, machine->observer.set_rpm),
                                       .ramp_rpm = sp_abs(machine->ramp.speed_rpm),
                                       .set_rpm = machine->observer.set_rpm,
                                       .told_to_stop = sp_demand_in_neutral(&health->screened) ||
                                                       (command->mode >= SP_MODE_STOPPING),
                                       .at_standstill = machine->standstill.state != SP_STANDSTILL_DRIVING,
                                       .blind = health->stale};

    command->failed_signals = sp_health_failed_signals(health);
    sp_requests_step(&machine->requests, &now, command);
    sp_wear_step(&machine->wear, health, &machine->observer, command);
}
