/* Fuzzes the drive function, from pedal to currents, around every law of laws.h.
 *
 * As in fuzz_supervisor.c, a crude machine follows the commands, and the input is a list of events. They move a
 * control, corrupt an input, offer a tuning or restart the ECU. Then all is mended and let go, and it must park. */
#include "invariants.h"
#include "laws.h"

#define WORDS (sizeof(quick_drive_inputs) / sizeof(uint32_t))
#define TUNABLES (sizeof(quick_tuning) / sizeof(float))
#define PARKING_S 130.0f /* the longest ramp down that the supervisor is allowed, and the hand-over */
#define SEAT_S 1.15f
#define DEAD_TRAVEL_PCT 3.0f

enum { PEDAL, LEVER, INCH, BRAKE, ENGINE, SWITCH, LOAD, CORRUPT, MEND, TUNE, RESTART, KINDS };
enum { MOST_EVENTS = 40 };

typedef struct {
    uint8_t kind;
    uint8_t which;
    uint8_t level;
    uint8_t samples; /* until the next event */
    uint32_t bits;
} event;

typedef struct {
    quick_law law;
    any_memory memory;
    quick_supervisor supervisor;
    quick_drive drive;
    quick_tuning accepted;
    quick_drive_inputs sound;
    uint32_t wrong[WORDS];
    bool corrupt[WORDS];
    quick_drive_outputs last;
    quick_drive_inputs before; /* a switch acts in its second sample */
    uint32_t unseated_for;
} bench;

static bool is_pedal(float pct)
{
    return (pct >= -5.0f) && (pct <= 105.0f);
}

static void check_currents(const quick_tuning *tuning, const quick_drive_outputs *out)
{
    REQUIRE("coils", (out->forward_ma == 0.0f) || (out->reverse_ma == 0.0f));
    REQUIRE("coils", (out->forward_ma >= 0.0f) && (out->forward_ma <= tuning->forward_end_ma));
    REQUIRE("coils", (out->reverse_ma >= 0.0f) && (out->reverse_ma <= tuning->reverse_end_ma));
    REQUIRE("coils", (out->motor_ma >= 0.0f) && (out->motor_ma <= tuning->motor_end_ma));
    REQUIRE("coils", (out->forward_ma == 0.0f) || (out->command.pump_cc > 0.0f));
    REQUIRE("coils", (out->reverse_ma == 0.0f) || (out->command.pump_cc < 0.0f));
    REQUIRE("engine", quick_within(out->engine_request_rpm, &quick_operator_data.engine_rpm));
}

static void check_controls(bench *self, const quick_drive_inputs *in, const quick_drive_outputs *out)
{
    const bool parked = (in->parking_switch == 1u) && (self->before.parking_switch == 1u);
    const bool braked = parked || (is_pedal(in->service_brake_pct) && (in->service_brake_pct > DEAD_TRAVEL_PCT));
    const bool in_neutral = (in->forward == 0u) && (in->reverse == 0u);
    const bool was_in_neutral = (self->before.forward == 0u) && (self->before.reverse == 0u);
    const bool at_rest = in_neutral && (in->seat == 1u) &&
                         (fminf(in->drive_pedal_pct, in->drive_pedal_check_pct) <= DEAD_TRAVEL_PCT);
    const bool locked = out->drive_state == QUICK_DRIVE_LOCKED;

    self->unseated_for = (in->seat == 0u) ? (self->unseated_for + 1u) : 0u;
    REQUIRE("demand", (out->speed_ref_kmh <= self->accepted.forward_speed_kmh) &&
                          (out->speed_ref_kmh >= -self->accepted.reverse_speed_kmh));
    REQUIRE("demand", (out->speed_ref_kmh == 0.0f) || !(locked || braked || (in_neutral && was_in_neutral)));
    REQUIRE("interlock", locked || ((seconds(self->unseated_for) < SEAT_S) && (out->failed_controls == 0u)));
    REQUIRE("interlock", locked || (self->last.command.mode < QUICK_MODE_STOPPING));
    REQUIRE("interlock", locked || (self->last.drive_state != QUICK_DRIVE_LOCKED) || at_rest);
    REQUIRE("interlock", (out->start_permitted == 0u) || at_rest);
    REQUIRE("parking", (out->apply_parking_brake == 1u) || !parked);
    if ((self->last.parking_state != QUICK_PARKING_RELEASED) && (out->parking_state == QUICK_PARKING_RELEASED)) {
        REQUIRE("parking", out->speed_ref_kmh != 0.0f);
    }
}

static void step(bench *self)
{
    quick_drive_inputs *sound = &self->sound;
    quick_drive_inputs given;
    quick_drive_outputs out;
    uint32_t words[WORDS];

    quick_filter(&sound->pump_rpm, self->last.engine_request_rpm + (float)(sound->sensor_count % 2u), 0.1f);
    quick_filter(&sound->motor_rpm, ratio_of(&self->last.command) * sound->pump_rpm, 0.3f);
    sound->sensor_count++;
    sound->control_count++;
    memcpy(words, sound, sizeof words);
    for (size_t word = 0; word < WORDS; word++) {
        words[word] = self->corrupt[word] ? self->wrong[word] : words[word];
    }
    memcpy(&given, words, sizeof given);

    quick_drive_step(&self->drive, &self->supervisor, &self->law, &self->memory, &given, &out);
    check_outputs(&self->last.command, &out.command);
    check_stop(&self->last.command, &out.command);
    check_currents(&self->accepted, &out);
    check_controls(self, &given, &out);
    self->last = out;
    self->before = given;
}

static void restart(bench *self, bool kept)
{
    if (kept) {
        (void)quick_supervisor_resume(&self->supervisor);
    } else {
        quick_supervisor_init(&self->supervisor);
    }
    REQUIRE("tuning", quick_drive_start(&self->drive, &self->supervisor, &self->accepted) == QUICK_TUNING_ACCEPTED);
    self->last = (quick_drive_outputs){.engine_request_rpm = self->sound.pump_rpm,
                                       .parking_state = self->drive.parking.state,
                                       .command = self->supervisor.last};
    self->unseated_for = 0u;
}

/* One value moves: within its range, or to any bits. */
static void tune(bench *self, const event *next)
{
    float values[TUNABLES], least[TUNABLES], most[TUNABLES];
    const size_t at = next->which % TUNABLES;
    quick_tuning offered;

    memcpy(values, &self->accepted, sizeof values);
    memcpy(least, &quick_least_tuning, sizeof least);
    memcpy(most, &quick_most_tuning, sizeof most);
    values[at] = least[at] + ((most[at] - least[at]) * (float)next->level / 256.0f);
    if ((next->level % 2u) != 0u) {
        memcpy(&values[at], &next->bits, sizeof(float));
    }
    memcpy(&offered, values, sizeof offered);
    if (quick_drive_tune(&self->drive, &self->supervisor, &offered) == QUICK_TUNING_ACCEPTED) {
        REQUIRE("tuning", (values[at] >= least[at]) && (values[at] <= most[at]));
        REQUIRE("tuning", self->last.command.ratio_target == 0.0f);
        self->accepted = offered;
    }
}

static void happen(bench *self, const event *next)
{
    quick_drive_inputs *in = &self->sound;
    uint32_t *const switches[] = {&in->parking_switch, &in->seat, &in->automotive, &in->eco, &in->creep, &in->cruise};
    const float pct = quick_clamp(((float)next->level * 0.6f) - 30.0f, 0.0f, 100.0f);

    switch (next->kind % KINDS) {
    case PEDAL:
        in->drive_pedal_pct = in->drive_pedal_check_pct = pct;
        break;
    case LEVER:
        in->forward = (next->which % 3u) == 1u;
        in->reverse = (next->which % 3u) == 2u;
        break;
    case INCH:
        in->inch_pedal_pct = pct * (float)(next->which % 2u);
        break;
    case BRAKE:
        in->service_brake_pct = pct * (float)(next->which % 2u);
        break;
    case ENGINE:
        in->engine_lever_rpm = 10.0f * (float)next->level;
        break;
    case SWITCH:
        *switches[next->which % 6u] ^= 1u;
        break;
    case LOAD:
        in->pressure_bar = 3.5f * ((float)next->level - 128.0f);
        in->oil_temperature_c = ((float)next->which * 0.6f) - 35.0f;
        break;
    case CORRUPT:
        self->corrupt[next->which % WORDS] = true;
        self->wrong[next->which % WORDS] = next->bits;
        break;
    case MEND:
        memset(self->corrupt, 0, sizeof self->corrupt);
        break;
    case TUNE:
        tune(self, next);
        break;
    default:
        restart(self, (next->which % 2u) != 0u);
        break;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const quick_drive_inputs resting = {.engine_lever_rpm = 1700.0f,
                                               .seat = 1u,
                                               .pump_rpm = 1700.0f,
                                               .oil_temperature_c = 50.0f};
    static bench self;

    if (size == 0u) {
        return 0;
    }
    self = (bench){.law = law_number(data[0]), .accepted = quick_default_tuning, .sound = resting};
    restart(&self, false);
    for (uint32_t sample = 0u; seconds(sample) < 3.0f; sample++) { /* Chance would seldom get past the interlock. */
        self.sound.forward = seconds(sample) > 1.0f;
        self.sound.drive_pedal_pct = self.sound.drive_pedal_check_pct = 60.0f * (float)self.sound.forward;
        step(&self);
    }
    REQUIRE("driving", self.last.speed_ref_kmh > 0.0f);
    for (size_t at = 1u; ((at + sizeof(event)) <= size) && (at < (MOST_EVENTS * sizeof(event))); at += sizeof(event)) {
        event next;

        memcpy(&next, &data[at], sizeof next);
        happen(&self, &next);
        for (unsigned sample = 0; sample <= (next.samples % 32u); sample++) {
            step(&self);
        }
    }
    memset(self.corrupt, 0, sizeof self.corrupt);
    self.sound.forward = self.sound.reverse = 0u;
    self.sound.pressure_bar = 0.0f;
    for (uint32_t sample = 0u;
         (self.last.parking_state != QUICK_PARKING_APPLIED) || (self.last.command.pump_cc != 0.0f); sample++) {
        REQUIRE("parking", seconds(sample) < PARKING_S);
        step(&self);
    }
    return 0;
}
