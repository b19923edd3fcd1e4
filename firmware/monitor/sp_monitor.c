#include "sp_monitor_motor.h"

/* The reactions. The last two are latched until key-on. */
#define NONE 0u
#define LIMIT 1u /* this sample's outputs are held to the envelope */
#define STOP 2u  /* a ramp to neutral, whatever the controller says */
#define BRAKE 3u /* neutral, the engine at idle, the brakes, and no enable */

/* These findings lead to STOP at once. All others lead to LIMIT, and to STOP once that has added up to LIMITED_S. */
#define STOPPING_FINDINGS (SP_FINDING_MEASURED_SPEED | SP_FINDING_DRIVE_OFF | SP_FINDING_MEMORY)
#define LIMITED_S 0.22f
#define FORGIVING_SHARE 0.25f /* of a sound sample's time is taken off that sum */

#define FAULT_S 0.52f        /* of bad or repeated inputs: twice what the controller takes to find them */
#define SEAT_S 1.32f         /* the controller locks after 1 s */
#define RAMP_SHARE 0.7f      /* of the limit on deceleration; the vehicle's swing takes the rest */
#define LEAST_SHARE 0.1f     /* of the engine's braking, that the ramp uses even at the engine's limit */
#define BURSTING_SHARE 1.05f /* of that limit: the ramp cannot hold the hill, and only the parking brake is left */
#define STANDING_KMH 2.0f    /* from here, the ramp ends at once */
#define HELD_SHARE 0.6f      /* after a reset, less of its speed under more of the relief pressure shows a brake */
#define SLIP_SHARE 1.2f      /* of the vehicle's speed, that a command may be after a reset */

/* FNV-1a's, so that memory which is all zeros or all ones has no valid seal. */
#define SEAL_BASIS 2166136261u
#define SEAL_PRIME 16777619u

static const sp_monitor_parameters *const machine = &sp_monitor_data;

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
    if (sp_tuning_in_range(tuning)) {
        monitor->tuning = *tuning;
        monitor->tuning_seal = seal_of(tuning, sizeof(*tuning));
    }
}

void sp_monitor_init(sp_monitor *monitor)
{
    *monitor = (sp_monitor){.kept = {.last = {.motor = 1.0f, .engine_rpm = machine->idle_rpm}}, .motor = 1.0f};
    sp_monitor_tune(monitor, &sp_default_tuning);
}

void sp_monitor_resume(sp_monitor *monitor)
{
    const sp_monitor_kept kept = monitor->kept;
    const uint32_t seal = monitor->kept_seal;

    sp_monitor_init(monitor);
    if (seal == seal_of(&kept, sizeof(kept))) {
        monitor->kept = kept;
        monitor->kept_seal = seal;
    }
}

/* A ratio, but no further from neutral than the vehicle's speed says. */
static float lowered(float ratio, const sp_monitor_sample *now)
{
    return sp_bounded(now->matching, sp_lesser(ratio, 0.0f), sp_greater(ratio, 0.0f));
}

/* The coils have been off for an unknown time. */
static void wake(sp_monitor *monitor, sp_monitor_sample *now)
{
    sp_monitor_outputs *last = &monitor->kept.last;
    const float kept = sp_monitor_ratio(last->pump, last->motor);

    now->ratio = lowered(kept, now);
    /* The outage has applied the parking brake, and it may stay on against swash plates that are not back. */
    last->parking_brake |= sp_if((sp_size(now->ratio) < (HELD_SHARE * sp_size(kept))) &&
                                     (sp_size(now->pressure) > HELD_SHARE),
                                 1u);
    last->motor = sp_monitor_held_motor(last->motor, sp_monitor_scheduled_motor(now->ratio));
    last->pump = now->ratio * last->motor / machine->knee;
    monitor->pump = last->pump;
    monitor->motor = last->motor;
    monitor->ramp_ratio = now->ratio;
    sp_monitor_way *way = &monitor->ways[(now->ratio < 0.0f) ? 1u : 0u];

    way->asked_kmh = SLIP_SHARE * sp_size(now->ratio) * now->kmh_per_ratio;
    way->ceiling_kmh = way->asked_kmh;
    /* A vehicle that was under way has the time to stop before it must be parked. */
    monitor->standing_s = -SP_SAMPLE_TIME_S * sp_size(monitor->speed_kmh) / machine->deceleration_kmh;
    monitor->awake = true;
}

static void work_the_interlock(sp_monitor *monitor, const sp_monitor_inputs *inputs)
{
    for (uint32_t i = 0u; i < 2u; i++) {
        monitor->silent_s[i] = sp_lasted(monitor->silent_s[i], inputs->counts[i] == monitor->counts[i]);
        monitor->counts[i] = inputs->counts[i];
    }
    monitor->bad_s = sp_added_up(monitor->bad_s, inputs->bad);
    monitor->unseated_s = sp_added_up(monitor->unseated_s, inputs->unseated);
    if (inputs->at_rest) {
        monitor->bad_s = 0.0f;
        monitor->unseated_s = 0.0f;
        monitor->unlocked = true;
    }
    if ((monitor->bad_s > FAULT_S) || (monitor->silent_s[0] > FAULT_S) || (monitor->silent_s[1] > FAULT_S) ||
        (monitor->unseated_s > SEAT_S)) {
        monitor->unlocked = false;
    }
}

/* Where the bounds cross, the one that keeps the stroke on wins: an instant cut is a hazard too. */
static void limit(const sp_monitor *monitor, const sp_monitor_sample *now, uint32_t findings,
                  const sp_monitor_outputs *given, sp_monitor_outputs *own)
{
    const float ratio = sp_monitor_commanded(monitor, given);
    const float low = -now->most_ratio[1];
    const float high = now->most_ratio[0];
    const bool wrong_brake = (findings & (SP_FINDING_PARKING_AT_SPEED | SP_FINDING_NOT_PARKED)) != 0u;

    sp_monitor_stroke(monitor,
                      (now->ratio < 0.0f) ? sp_lesser(sp_greater(ratio, low), high)
                                          : sp_greater(sp_lesser(ratio, high), low),
                      own);
    own->engine_rpm = sp_lesser(given->engine_rpm, now->most_engine_rpm);
    own->parking_brake = given->parking_brake ^ sp_if(wrong_brake, 1u);
    own->service_brake = given->service_brake | sp_if(now->overspeed, 1u);
}

/* An instant cut would be violent, and from speed it would overspeed the engine. The engine's request is held. */
static void stop(sp_monitor *monitor, const sp_monitor_sample *now)
{
    sp_monitor_outputs *own = &monitor->kept.last;
    const float headroom = sp_greater(now->headroom, now->overrun ? LEAST_SHARE : 1.0f);
    const float step_kmh = sp_lesser(RAMP_SHARE * machine->deceleration_kmh,
                                     headroom * (now->absorbed_kmh + machine->rolling_kmh)) +
                           (monitor->demand.brake * machine->brake_kmh);
    const float step = step_kmh / now->kmh_per_ratio;
    const float from = now->strained ? lowered(monitor->ramp_ratio, now) : monitor->ramp_ratio;

    monitor->ramp_ratio = from - sp_bounded(from, -step, step);
    sp_monitor_stroke(monitor, monitor->ramp_ratio, own);
    const bool bursting = now->overspeed && (monitor->engine_rpm > (BURSTING_SHARE * machine->overspeed_rpm));

    own->parking_brake |= sp_if(monitor->demand.must_park || bursting, 1u);
    own->service_brake = sp_if(now->overspeed, 1u);
    if (sp_size(monitor->ramp_ratio * now->kmh_per_ratio) < STANDING_KMH) {
        monitor->kept.reaction = BRAKE;
    }
}

static void react(sp_monitor *monitor, const sp_monitor_sample *now, uint32_t findings, const sp_monitor_outputs *given)
{
    sp_monitor_kept *kept = &monitor->kept;

    if (kept->reaction < STOP) {
        monitor->limited_s = sp_greater(monitor->limited_s +
                                            (SP_SAMPLE_TIME_S * ((findings != 0u) ? 1.0f : -FORGIVING_SHARE)),
                                        0.0f);
        kept->findings = findings | sp_if(monitor->limited_s > 0.0f, kept->findings);
        kept->reaction = (((findings & STOPPING_FINDINGS) != 0u) || (monitor->limited_s > LIMITED_S))
                             ? STOP
                             : sp_if(findings != 0u, LIMIT);
        monitor->ramp_ratio = now->ratio;
        /* Its own outputs go on from where the swash plate is. */
        kept->last.motor = sp_monitor_held_motor(kept->last.motor, monitor->motor);
    }
    if (kept->reaction == NONE) {
        kept->last = *given;
    }
    if (kept->reaction == LIMIT) {
        limit(monitor, now, findings, given, &kept->last);
    }
    if (kept->reaction == STOP) {
        stop(monitor, now);
    }
    if (kept->reaction == BRAKE) {
        kept->last = (sp_monitor_outputs){.motor = 1.0f,
                                          .engine_rpm = machine->idle_rpm,
                                          .parking_brake = sp_if(now->may_park || monitor->demand.must_park, 1u),
                                          .service_brake = sp_if(sp_size(monitor->speed_kmh) > STANDING_KMH, 1u)};
    }
}

/* A controller that has been stopped is not believed in anything that it says. */
static void report(const sp_monitor_kept *kept, const sp_monitor_sample *now, uint32_t findings, sp_command *command)
{
    if ((kept->reaction >= STOP) || ((findings & SP_FINDING_OUTPUT) != 0u)) {
        *command = (sp_command){.mode = (kept->reaction == BRAKE) ? SP_MODE_STOPPED : SP_MODE_STOPPING,
                                .status = SP_STATUS_MONITOR,
                                .failed_signals = SP_FAILED_CONTROLLER};
    }
    if (kept->reaction != NONE) {
        const float deadband = (kept->last.pump < 0.0f) ? -machine->deadband : machine->deadband;
        const float pump = deadband + (kept->last.pump * (1.0f - machine->deadband));

        command->pump_cc = (kept->last.pump == 0.0f) ? 0.0f : (pump * machine->pump_cc);
        command->motor_cc = kept->last.motor * machine->motor_cc;
        command->overspeed = sp_if(now->overspeed, 1u);
        command->service_brake_request = kept->last.service_brake;
        command->parking_brake_request = kept->last.parking_brake;
    }
    command->monitor_findings = kept->findings;
    command->enable = sp_if(kept->reaction != BRAKE, 1u);
    command->alive_count = kept->alive_count;
}

bool sp_monitor_step(sp_monitor *monitor, const sp_monitor_inputs *inputs, uint32_t findings,
                     const sp_monitor_outputs *outputs, sp_command *command)
{
    sp_monitor_kept *kept = &monitor->kept;
    sp_monitor_sample now;
    uint32_t found = findings;

    if (monitor->tuning_seal != seal_of(&monitor->tuning, sizeof(monitor->tuning))) {
        found |= SP_FINDING_MEMORY | SP_FINDING_OUTPUT;
        sp_monitor_tune(monitor, &sp_default_tuning);
    }
    sp_monitor_sense(monitor, inputs, &now);
    if (!monitor->awake) {
        wake(monitor, &now);
    }
    work_the_interlock(monitor, inputs);
    const sp_monitor_outputs given = ((found & SP_FINDING_OUTPUT) != 0u) ? kept->last : *outputs;

    found |= sp_monitor_check(monitor, &now, &given);
    react(monitor, &now, found, &given);
    monitor->pump = sp_monitor_moved(monitor->pump, kept->last.pump, machine->pump_step);
    monitor->motor = sp_monitor_moved(monitor->motor, kept->last.motor, machine->motor_step);
    kept->alive_count++;
    monitor->kept_seal = seal_of(kept, sizeof(*kept));
    report(kept, &now, found, command);
    return kept->reaction != NONE;
}
