#include "sp_monitor_rules.h"

#define FAULT_S 0.5f           /* of bad or repeated inputs: twice what the controller takes to find them */
#define LIMITED_S 0.2f         /* a controller that must be limited for longer has failed */
#define RAMP_SHARE 0.7f        /* of the limit on deceleration; the vehicle's swing takes the rest */
#define LEAST_SHARE 0.1f       /* of the engine's braking, that the ramp uses even at the engine's limit */
#define STANDING_KMH 2.0f      /* from here, the ramp ends at once */
#define SEAL_BASIS 0x811C9DC5u /* so that memory which is all zeros or all ones has no valid seal */
#define SEAL_PRIME 0x01000193u

static const sp_monitor_parameters *const machine = &sp_monitor_data;

/* The first reaction to each finding. A limit that lasts becomes a stop, and a stop ends with the brakes. */
static uint32_t reaction_to(uint32_t findings)
{
    const uint32_t stopping = SP_FINDING_MEASURED_SPEED | SP_FINDING_DRIVE_OFF | SP_FINDING_MEMORY;

    return ((findings & stopping) != 0u) ? SP_REACTION_STOP : sp_if(findings != 0u, SP_REACTION_LIMIT);
}

static uint32_t seal_of(const void *memory, size_t size)
{
    const uint8_t *bytes = memory;
    uint32_t seal = SEAL_BASIS;

    for (size_t at = 0u; at < size; at += sizeof(uint32_t)) {
        uint32_t word;

        (void)memcpy(&word, &bytes[at], sizeof(word));
        seal = (seal ^ word) * SEAL_PRIME;
    }
    return seal;
}

void sp_monitor_tune(sp_monitor *monitor, const sp_tuning *tuning)
{
    float values[SP_TUNING_VALUES];
    float least[SP_TUNING_VALUES];
    float most[SP_TUNING_VALUES];

    (void)memcpy(values, tuning, sizeof(values));
    (void)memcpy(least, &sp_least_tuning, sizeof(least));
    (void)memcpy(most, &sp_most_tuning, sizeof(most));
    for (uint32_t i = 0u; i < SP_TUNING_VALUES; i++) {
        if (!sp_inside(values[i], least[i], most[i])) {
            return;
        }
    }
    monitor->tuning = *tuning;
    monitor->tuning_seal = seal_of(tuning, sizeof(*tuning));
}

void sp_monitor_init(sp_monitor *monitor)
{
    *monitor = (sp_monitor){.state = {.plates = {.motor = 1.0f},
                                      .last = {.motor = 1.0f, .engine_rpm = machine->idle_rpm},
                                      .restarted = 1u}};
    sp_monitor_tune(monitor, &sp_default_tuning);
}

void sp_monitor_resume(sp_monitor *monitor)
{
    sp_monitor_state *state = &monitor->state;

    if (monitor->state_seal == seal_of(state, sizeof(*state))) {
        state->interlock.unlocked = 0u;
        state->restarted = 1u;
        monitor->state_seal = seal_of(state, sizeof(*state));
        sp_monitor_tune(monitor, &sp_default_tuning);
    } else {
        sp_monitor_init(monitor);
    }
}

static void work_the_interlock(sp_monitor_interlock *interlock, const sp_monitor_inputs *inputs)
{
    bool failed = inputs->abandoned;

    for (uint32_t i = 0u; i < 2u; i++) {
        interlock->silent_s[i] = sp_lasted(interlock->silent_s[i], inputs->counts[i] == interlock->counts[i]);
        interlock->counts[i] = inputs->counts[i];
        failed = failed || (interlock->silent_s[i] > FAULT_S);
    }
    interlock->bad_s = inputs->at_rest ? 0.0f : sp_added_up(interlock->bad_s, inputs->bad);
    interlock->unlocked = sp_if(!failed && (interlock->bad_s <= FAULT_S),
                                interlock->unlocked | sp_if(inputs->at_rest, 1u));
}

static float pump_command(float stroke)
{
    const float threshold = (stroke < 0.0f) ? -machine->deadband : machine->deadband;

    return (stroke == 0.0f) ? 0.0f : (threshold + (stroke * (1.0f - machine->deadband)));
}

/* The pump is stroked first, and then the motor. */
static float scheduled_motor(float ratio)
{
    return sp_greater(machine->knee / sp_greater(sp_size(ratio), machine->knee), machine->least_motor);
}

/* The coils have been off for an unknown time. So the swash plates are no further out than the vehicle's speed says. */
static void lower_to_the_vehicle(sp_monitor_state *state, const sp_monitor_sample *now)
{
    const float kept = sp_monitor_ratio(state->plates);
    const float matching = now->speed_read ? (now->speed_kmh / now->kmh_per_ratio) : 0.0f;

    state->ratio = sp_bounded(matching, sp_lesser(kept, 0.0f), sp_greater(kept, 0.0f));
    state->plates.motor = scheduled_motor(state->ratio);
    state->plates.pump = state->ratio * state->plates.motor / machine->knee;
    state->last.pump = pump_command(state->plates.pump);
    state->last.motor = state->plates.motor;
    state->restarted = 0u;
}

/* An instant cut would be violent, and from speed it would overspeed the engine. */
static void ramp_down(sp_monitor_state *state, const sp_monitor_sample *now)
{
    const float headroom = now->overrun ? sp_greater(now->headroom, LEAST_SHARE) : sp_greater(now->headroom, 1.0f);
    const float step_kmh = sp_lesser(RAMP_SHARE * machine->deceleration_kmh, sp_monitor_slowing_kmh(now, headroom)) +
                           (state->demand.brake * machine->brake_kmh);
    const float step = step_kmh / now->kmh_per_ratio;

    state->ratio -= sp_bounded(state->ratio, -step, step);
    if (sp_size(state->ratio * now->kmh_per_ratio) < STANDING_KMH) {
        state->reaction = SP_REACTION_BRAKE;
    }
}

static sp_monitor_outputs own_outputs(const sp_monitor_state *state, const sp_monitor_sample *now)
{
    const bool braking = state->reaction == SP_REACTION_BRAKE;
    const bool fast = sp_size(now->speed_kmh) > SP_WALKING_KMH;
    const bool overdue = state->envelope.neutral_s > SP_NEUTRAL_S;
    /* While the motor is on its way to its schedule, the pump makes up for it. */
    const float motor = sp_bounded(scheduled_motor(state->ratio), state->last.motor - machine->motor_step,
                                   state->last.motor + machine->motor_step);
    const float pump = pump_command(sp_bounded(state->ratio * motor / machine->knee, -1.0f, 1.0f));

    return (
        sp_monitor_outputs){.pump = braking ? 0.0f : pump,
                            .motor = braking ? 1.0f : motor,
                            .engine_rpm = braking ? machine->idle_rpm : state->last.engine_rpm,
                            .parking_brake = state->demand.must_park |
                                             sp_if(braking, state->last.parking_brake | sp_if(!fast || overdue, 1u)),
                            .service_brake = sp_if(now->overspeed || (braking && fast), 1u)};
}

/* The rates win over the speed. What has broken no rule stays as the controller gave it. */
static void limit(sp_monitor_state *state, const sp_monitor_sample *now, uint32_t findings, sp_monitor_outputs *outputs)
{
    const sp_monitor_outputs given = *outputs;
    const float proposed = sp_monitor_ratio(sp_monitor_moved(state->plates, &given));

    state->ratio = sp_bounded(sp_bounded(proposed, -now->most_ratio[1], now->most_ratio[0]), now->low_ratio,
                              now->high_ratio);
    *outputs = own_outputs(state, now);
    outputs->engine_rpm = sp_lesser(given.engine_rpm, now->most_engine_rpm);
    outputs->service_brake |= given.service_brake;
    outputs->parking_brake = given.parking_brake ^
                             sp_if((findings & (SP_FINDING_PARKING_AT_SPEED | SP_FINDING_NOT_PARKED)) != 0u, 1u);
}

static void react(sp_monitor_state *state, const sp_monitor_sample *now, uint32_t findings, sp_monitor_outputs *outputs)
{
    if (state->reaction < SP_REACTION_STOP) {
        state->limited_s = sp_added_up(state->limited_s, findings != 0u);
        state->findings = sp_if(state->limited_s > 0.0f, state->findings) | findings;
        state->reaction = (state->limited_s > LIMITED_S) ? SP_REACTION_STOP : reaction_to(findings);
        state->ratio = sp_monitor_ratio(state->plates);
    }
    if (state->reaction == SP_REACTION_LIMIT) {
        limit(state, now, findings, outputs);
    }
    if (state->reaction == SP_REACTION_STOP) {
        ramp_down(state, now);
    }
    if (state->reaction >= SP_REACTION_STOP) {
        *outputs = own_outputs(state, now);
    }
}

/* A controller that has been stopped is not believed in anything that it says. */
static void report(const sp_monitor_state *state, const sp_monitor_sample *now, uint32_t findings, sp_command *command)
{
    const sp_monitor_outputs *issued = &state->last;

    if ((state->reaction >= SP_REACTION_STOP) || ((findings & SP_FINDING_OUTPUT) != 0u)) {
        *command = (sp_command){.mode = (state->reaction == SP_REACTION_BRAKE) ? SP_MODE_STOPPED : SP_MODE_STOPPING,
                                .status = SP_STATUS_MONITOR,
                                .failed_signals = SP_FAILED_CONTROLLER};
    }
    if (state->reaction != SP_REACTION_NONE) {
        command->pump_cc = issued->pump * machine->pump_cc;
        command->motor_cc = issued->motor * machine->motor_cc;
        command->overspeed = sp_if(now->overspeed, 1u);
        command->service_brake_request = issued->service_brake;
        command->parking_brake_request = issued->parking_brake;
    }
    command->monitor_findings = state->findings;
    command->enable = sp_if(state->reaction != SP_REACTION_BRAKE, 1u);
    command->alive_count = state->alive_count;
}

bool sp_monitor_finite_command(const sp_command *command)
{
    return sp_finite(command->pump_cc + command->motor_cc + command->engine_set_rpm + command->leakage_l_min +
                     command->estimated_efficiency_pct + command->ratio_target + command->integral + command->wear_pct);
}

bool sp_monitor_step(sp_monitor *monitor, const sp_monitor_inputs *inputs, uint32_t findings,
                     sp_monitor_outputs *outputs, sp_command *command)
{
    sp_monitor_state *state = &monitor->state;
    sp_monitor_sample now = sp_monitor_sense(state, inputs);
    uint32_t found = findings;

    if (monitor->tuning_seal != seal_of(&monitor->tuning, sizeof(monitor->tuning))) {
        found |= SP_FINDING_MEMORY | SP_FINDING_OUTPUT;
        sp_monitor_tune(monitor, &sp_default_tuning);
    }
    if (state->restarted != 0u) {
        lower_to_the_vehicle(state, &now);
    }
    if ((found & SP_FINDING_OUTPUT) != 0u) {
        *outputs = state->last;
    }
    work_the_interlock(&state->interlock, inputs);
    found |= sp_monitor_check(state, &now, outputs);
    react(state, &now, found, outputs);
    state->plates = sp_monitor_moved(state->plates, outputs);
    state->last = *outputs;
    state->alive_count++;
    monitor->state_seal = seal_of(state, sizeof(*state));
    report(state, &now, found, command);
    return state->reaction != SP_REACTION_NONE;
}
