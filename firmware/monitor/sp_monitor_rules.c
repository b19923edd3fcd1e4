/* A rule that rests on a sensor asks for a second witness, so that a failed sensor alone breaks none. */
#include "sp_monitor_rules.h"

/* The envelope of the speed. It is inside the requirement's 25 % + 2 km/h. */
#define COMMANDED_SHARE 1.2f /* of the demand: a worn pump and a valve's gain take up to 15 % */
#define MEASURED_SHARE 1.15f /* of the demand */
#define MEASURED_KMH 1.2f    /* on top of that */
#define SPEEDING_S 0.2f      /* longer than a bump in the ground */
#define HEEDING_SHARE 0.05f  /* of the limit on deceleration: a command that falls this fast is an answer */
#define UNASKED_M 0.15f      /* leaves room to stop within 0.5 m */
#define PARKED_S 2.5f        /* from the envelope's end, which leaves room to park within 5 s of a stop */

/* How it follows a falling demand. */
#define MARGIN_KMH 1.5f      /* it drops at once to this far above the vehicle, */
#define REACTION_S 0.75f     /* waits for so long, */
#define SLOWING_SHARE 0.25f  /* and falls at this share of the limit on deceleration; */
#define ABSORBING_SHARE 0.5f /* or at this share of the engine's braking, if that is less; */
#define EASING_S 1.0f        /* or with this time constant, as it nears the demand, */
#define EASING_KMH 0.3f      /* toward a point so far beyond it. */
#define BRAKING_SHARE 0.3f   /* This share of the driver's braking comes on top, and without the wait. */

/* The envelope of the acceleration. It is inside the requirement's twice the limit. */
#define RATE_SHARE 1.3f     /* of either limit */
#define LEAD_S 0.15f        /* of that rate, that may come at once: a threshold to cross, or a load to shed */
#define AHEAD_SHARE 3.0f    /* of the driver's braking, on top: the swash plates must get ahead of it */
#define STRAINED_SHARE 0.5f /* of the relief pressure: a pump that drives this hard may be destroked at any rate; */
#define DRIVING_SHARE 0.05f /* and this hard, if something else is slowing the vehicle */

/* The engine's limit. */
#define STALLED_SHARE 0.5f    /* of idle */
#define OVERRUN_SHARE 0.97f   /* of it, where the headroom ends */
#define HEADROOM_SHARE 0.2f   /* of rated speed: the band below that, over which it fades */
#define AHEAD_S 0.75f         /* the reaction of cold swash plates */
#define OVERSPEED_SHARE 0.99f /* of either limit; a sound controller has asked for the brake by then */
#define COUPLED_SHARE 0.5f    /* of the pump's stroke: with less, the vehicle cannot drive the engine */
#define WITNESS_SHARE 1.15f   /* on one speed as the other tells it, for valve errors and leakage */

static const sp_monitor_parameters *const machine = &sp_monitor_data;

sp_monitor_plates sp_monitor_moved(sp_monitor_plates plates, const sp_monitor_outputs *outputs)
{
    const float pump = machine->plate_gain * (sp_monitor_stroke(outputs->pump) - plates.pump);
    const float motor = machine->plate_gain * (outputs->motor - plates.motor);

    return (sp_monitor_plates){.pump = plates.pump + sp_bounded(pump, -machine->pump_step, machine->pump_step),
                               .motor = plates.motor + sp_bounded(motor, -machine->motor_step, machine->motor_step)};
}

/* What the engine's braking takes off the speed in a sample. */
float sp_monitor_slowing_kmh(const sp_monitor_sample *now, float headroom)
{
    return headroom * machine->absorbed_kmh2 / sp_greater(sp_size(now->speed_kmh), 1.0f);
}

/* With no reading, an engine that was running is taken to go to its request. One that has stalled stays so. */
static float engine_rpm_of(const sp_monitor_state *state, float read_rpm)
{
    const float stalled_rpm = STALLED_SHARE * machine->idle_rpm;
    const float last_rpm = state->envelope.engine_rpm;
    const float step_rpm = (state->last.engine_rpm - last_rpm) * (SP_SAMPLE_TIME_S / AHEAD_S);
    const float guessed_rpm = (last_rpm > stalled_rpm) ? (last_rpm + step_rpm) : stalled_rpm;

    return sp_inside(read_rpm, 0.5f * stalled_rpm, 2.0f * machine->overspeed_rpm) ? read_rpm : guessed_rpm;
}

sp_monitor_sample sp_monitor_sense(sp_monitor_state *state, const sp_monitor_inputs *inputs)
{
    sp_monitor_envelope *envelope = &state->envelope;
    const float engine_rpm = engine_rpm_of(state, inputs->pump_rpm);
    const float ratio = sp_monitor_ratio(state->plates);
    const float read_kmh = inputs->motor_rpm * machine->kmh_per_rpm;
    sp_monitor_sample now = {.kmh_per_ratio = engine_rpm * machine->kmh_per_rpm};

    now.speed_read = sp_inside(read_kmh, -2.0f * machine->overspeed_kmh, 2.0f * machine->overspeed_kmh);
    now.speed_kmh = now.speed_read ? read_kmh : (ratio * now.kmh_per_ratio);
    now.pressure_read = sp_finite(inputs->pressure_bar);
    now.pressure = now.pressure_read ? sp_bounded(inputs->pressure_bar / machine->relief_bar, -1.0f, 1.0f) : 0.0f;

    const float rise_rpm = (state->restarted != 0u) ? 0.0f : (engine_rpm - envelope->engine_rpm);
    const float witness_kmh = WITNESS_SHARE * sp_size(now.speed_kmh);
    const float kmh_per_rpm = sp_greater(sp_size(ratio), COUPLED_SHARE * machine->knee) * machine->kmh_per_rpm;

    envelope->engine_rise_rpm += machine->plate_gain * (rise_rpm - envelope->engine_rise_rpm);
    envelope->engine_rpm = engine_rpm;
    now.slowing = (sp_size(envelope->speed_kmh) - sp_size(now.speed_kmh)) > (SLOWING_SHARE * machine->deceleration_kmh);
    envelope->speed_kmh = now.speed_kmh;
    now.overrun = (engine_rpm > state->last.engine_rpm) && (witness_kmh > (kmh_per_rpm * engine_rpm));
    const float ahead_rpm = sp_bounded((AHEAD_S / SP_SAMPLE_TIME_S) * envelope->engine_rise_rpm, 0.0f,
                                       sp_greater(engine_rpm - state->last.engine_rpm, 0.0f));

    now.headroom = sp_greater((OVERRUN_SHARE * machine->overspeed_rpm) - (engine_rpm + ahead_rpm), 0.0f) /
                   (HEADROOM_SHARE * machine->rated_rpm);
    now.overspeed = (now.overrun && (engine_rpm > (OVERSPEED_SHARE * machine->overspeed_rpm))) ||
                    (sp_lesser(sp_size(now.speed_kmh), WITNESS_SHARE * kmh_per_rpm * engine_rpm) >
                     (OVERSPEED_SHARE * machine->overspeed_kmh));
    return now;
}

/* S6. The ratio may change at the limits' rates, and may always go to the one that matches the vehicle's speed. */
static uint32_t check_rates(sp_monitor_state *state, sp_monitor_sample *now, float proposed)
{
    sp_monitor_envelope *envelope = &state->envelope;
    const float ratio = sp_monitor_ratio(state->plates);
    const float matching = now->speed_kmh / now->kmh_per_ratio;
    const float brake = (state->demand.may_park != 0u) ? 1.0f : state->demand.brake;
    const float braking = AHEAD_SHARE * brake * machine->brake_kmh / now->kmh_per_ratio;
    const float away = RATE_SHARE * machine->acceleration_kmh / now->kmh_per_ratio;
    const float back = (RATE_SHARE * machine->deceleration_kmh / now->kmh_per_ratio) + braking;
    const float driving = (ratio < 0.0f) ? -now->pressure : now->pressure;
    const bool strained = driving > (now->slowing ? DRIVING_SHARE : STRAINED_SHARE);
    const float by_engine = -ratio * envelope->engine_rise_rpm / envelope->engine_rpm; /* keeps the speed as it is */
    const float up = ((ratio < 0.0f) ? back : away) + sp_greater(by_engine, 0.0f);
    const float down = ((ratio > 0.0f) ? back : away) + sp_greater(-by_engine, 0.0f);
    const float lead = 1.0f + (LEAD_S / SP_SAMPLE_TIME_S);

    envelope->top = sp_bounded(envelope->top + up, ratio + up, ratio + (lead * up));
    envelope->top = sp_greater(envelope->top, matching + ((ratio < 0.0f) ? (lead * braking) : 0.0f));
    envelope->bottom = sp_bounded(envelope->bottom - down, ratio - (lead * down), ratio - down);
    envelope->bottom = sp_lesser(envelope->bottom, matching - ((ratio > 0.0f) ? (lead * braking) : 0.0f));
    now->high_ratio = strained ? sp_greater(envelope->top, 0.0f) : envelope->top;
    now->low_ratio = strained ? sp_lesser(envelope->bottom, 0.0f) : envelope->bottom;
    const bool slowing = sp_size(proposed) < sp_size(ratio);

    return sp_if(!sp_inside(proposed, now->low_ratio, now->high_ratio),
                 slowing ? SP_FINDING_DECELERATION : SP_FINDING_ACCELERATION);
}

/* What a command may add to the demand for the valve's errors, and for leakage at the pressure that is read. */
static float slack_kmh(const sp_monitor_state *state, const sp_monitor_sample *now)
{
    const float load = now->pressure_read ? sp_size(now->pressure) : 1.0f;
    const float gearing = sp_greater(sp_size(sp_monitor_ratio(state->plates)) / machine->knee, 1.0f);

    return gearing * ((machine->valve_error * machine->knee * now->kmh_per_ratio) + (load * machine->slip_kmh));
}

/* The next value of an envelope that is above its goal. */
static float fallen_kmh(const sp_monitor_state *state, const sp_monitor_sample *now, uint32_t way, float from_kmh,
                        float goal_kmh)
{
    const float slowing_kmh = sp_lesser(SLOWING_SHARE * machine->deceleration_kmh,
                                        ABSORBING_SHARE * sp_monitor_slowing_kmh(now, now->headroom));
    const float easing_kmh = ((from_kmh - goal_kmh) + EASING_KMH) * (SP_SAMPLE_TIME_S / EASING_S);
    const bool waiting = sp_inside(state->envelope.falling_s[way], SP_SAMPLE_TIME_S, REACTION_S);
    const float fall_kmh = waiting ? 0.0f : sp_lesser(slowing_kmh, easing_kmh);

    return from_kmh - (fall_kmh + (BRAKING_SHARE * state->demand.brake * machine->brake_kmh));
}

/* S1, S2 and S3, for one way. */
static uint32_t check_speed(sp_monitor_state *state, sp_monitor_sample *now, const sp_monitor_outputs *outputs,
                            uint32_t way, float proposed)
{
    sp_monitor_envelope *envelope = &state->envelope;
    const bool unlocked = state->interlock.unlocked != 0u;
    const float demand_kmh = unlocked ? state->demand.kmh[way] : 0.0f;
    const float slack = slack_kmh(state, now);
    const float allowed_kmh = slack + ((state->last.parking_brake != 0u) ? 0.0f : (COMMANDED_SHARE * demand_kmh));
    /* An engine above its request is being driven, and that speed is not the controller's doing. */
    const float kmh_per_ratio = sp_lesser(now->kmh_per_ratio, state->last.engine_rpm * machine->kmh_per_rpm);
    const float commanded_kmh = sp_along(way, sp_monitor_ratio(state->plates)) * kmh_per_ratio;
    const float proposed_kmh = sp_along(way, proposed) * kmh_per_ratio;
    const float measured_kmh = sp_along(way, now->speed_kmh);
    const float explained_kmh = (WITNESS_SHARE * commanded_kmh) + (0.5f * slack);
    const float near_kmh = sp_greater(commanded_kmh, measured_kmh) + MARGIN_KMH;
    float *asked_kmh = &envelope->asked_kmh[way];
    float *ceiling_kmh = &envelope->ceiling_kmh[way];

    envelope->falling_s[way] = sp_lasted(envelope->falling_s[way], demand_kmh < *asked_kmh);
    *asked_kmh = sp_greater(demand_kmh, sp_lesser(fallen_kmh(state, now, way, *asked_kmh, demand_kmh), near_kmh));
    *ceiling_kmh = sp_greater(allowed_kmh, sp_lesser(fallen_kmh(state, now, way, *ceiling_kmh, allowed_kmh), near_kmh));
    now->most_ratio[way] = *ceiling_kmh / kmh_per_ratio;

    /* Too fast by a reading that the command explains, and the controller is doing nothing about it. */
    const bool too_fast = (measured_kmh > ((MEASURED_SHARE * *asked_kmh) + MEASURED_KMH)) &&
                          (measured_kmh < explained_kmh);
    const bool heedless = (commanded_kmh > (*asked_kmh + EASING_KMH)) &&
                          (proposed_kmh > (commanded_kmh - (HEEDING_SHARE * machine->deceleration_kmh)));
    const float driven_kmh = (sp_along(way, outputs->pump) > 0.0f) ? explained_kmh : 0.0f;
    const float unasked_m = envelope->unasked_m[way] +
                            (sp_lesser(measured_kmh, driven_kmh) * (SP_SAMPLE_TIME_S / 3.6f));
    const uint32_t finding = (demand_kmh > 0.0f) ? SP_FINDING_COMMANDED_SPEED : SP_FINDING_UNASKED_DRIVE;

    now->speeding = now->speeding || (too_fast && heedless);
    envelope->unasked_m[way] = (*asked_kmh > 0.0f) ? 0.0f : sp_greater(unasked_m, 0.0f);
    return sp_if(proposed_kmh > *ceiling_kmh, unlocked ? finding : SP_FINDING_INTERLOCK) |
           sp_if(envelope->unasked_m[way] > UNASKED_M, SP_FINDING_DRIVE_OFF);
}

/* S4, and S6 for the parking brake. */
static uint32_t check_parking(sp_monitor_state *state, const sp_monitor_sample *now, const sp_monitor_outputs *outputs)
{
    sp_monitor_envelope *envelope = &state->envelope;
    const bool applied = outputs->parking_brake != 0u;
    const bool fast = sp_size(now->speed_kmh) > SP_WALKING_KMH;
    const bool near_neutral = sp_size(sp_monitor_ratio(state->plates) * now->kmh_per_ratio) < SP_WALKING_KMH;

    envelope->neutral_s = sp_lasted(envelope->neutral_s, near_neutral);
    envelope->standing_s = sp_lasted(envelope->standing_s, (envelope->asked_kmh[0] + envelope->asked_kmh[1]) == 0.0f);
    const bool permitted = !fast || (envelope->neutral_s > SP_NEUTRAL_S) ||
                           ((state->last.parking_brake | state->demand.may_park) != 0u);

    return sp_if(applied && !permitted, SP_FINDING_PARKING_AT_SPEED) |
           sp_if(!applied && ((envelope->standing_s > PARKED_S) || (state->demand.must_park != 0u)),
                 SP_FINDING_NOT_PARKED);
}

/* S5. A request may stay above what the controls ask while it is on its way down. */
static uint32_t check_engine(const sp_monitor_state *state, sp_monitor_sample *now, const sp_monitor_outputs *outputs)
{
    now->most_engine_rpm = sp_greater(state->last.engine_rpm, state->demand.engine_rpm);
    return sp_if(outputs->engine_rpm > now->most_engine_rpm, SP_FINDING_ENGINE_REQUEST) |
           sp_if(now->overspeed && (outputs->service_brake == 0u), SP_FINDING_OVERSPEED);
}

uint32_t sp_monitor_check(sp_monitor_state *state, sp_monitor_sample *now, const sp_monitor_outputs *outputs)
{
    const float proposed = sp_monitor_ratio(sp_monitor_moved(state->plates, outputs));
    uint32_t findings = check_rates(state, now, proposed);

    for (uint32_t way = 0u; way < SP_WAYS; way++) {
        findings |= check_speed(state, now, outputs, way, proposed);
    }
    state->envelope.speeding_s = sp_added_up(state->envelope.speeding_s, now->speeding);
    findings |= sp_if(state->envelope.speeding_s > SPEEDING_S, SP_FINDING_MEASURED_SPEED);
    findings |= check_parking(state, now, outputs);
    return findings | check_engine(state, now, outputs);
}
