/* Fuzzes the supervisor around every law of laws.h, against the invariants.
 *
 * Random bits would only ever meet the range checks. So a crude machine follows the commands and gives sound readings,
 * and the input is a list of events that change its work or corrupt a signal. The list is played once as it is, and
 * then again and again with the demand in neutral, until the pump has had to get there.
 * With SWASHPLATE_PRINT set, it prints every sample. */
#include "watched.h"

/* The first kinds of event are the words of the measurement. */
enum { RATIO, PRESSURE, PUMP, MOTOR, LEVER, TEMPERATURE, SPEED, BY_SPEED, ECO, SENSOR_COUNT, DEMAND_COUNT, WORDS };
enum { SLIP = WORDS, RESET, MEND, KINDS };
enum { TRUE_VALUE, WRONG_VALUE, RAW_BITS, FROZEN, MANNERS };
enum { MOST_EVENTS = 24 };

#define SETTLED_S 8.0f /* with the ramp at neutral: longer than the invariant allows the pump */

typedef struct {
    uint8_t law;
    uint8_t key_on; /* if odd; otherwise it is taken over in motion */
    int8_t ratio;
    int8_t pressure;
} opening;

typedef struct {
    uint8_t kind;
    uint8_t manner;
    uint8_t period;  /* a corruption acts in one sample of so many */
    uint8_t samples; /* until the next event */
    uint32_t bits;
} event;

typedef union {
    quick_measurement named;
    float values[WORDS];
    uint32_t words[WORDS];
} signals;

typedef struct {
    watched controller;
    signals sound;
    signals wrong;
    uint32_t periods[WORDS]; /* 0 while a signal is sound */
    float slip;
    uint32_t sample;
} bench;

/* Of the floats. A wrong value comes from a wider range. */
static const quick_range ordinary[BY_SPEED] = {{-2.2f, 2.2f},       {-480.0f, 480.0f}, {300.0f, 2600.0f},
                                               {-4000.0f, 4000.0f}, {900.0f, 2000.0f}, {-20.0f, 110.0f},
                                               {-20.0f, 20.0f}};

static float drawn(quick_range range, uint32_t bits, float width)
{
    const float share = ((float)(bits & 0xFFFFu) / 32768.0f) - 1.0f;
    const float value = 0.5f * (range.min + range.max + (width * share * (range.max - range.min)));
    const float sizes[] = {1.0f, 1.0f, 0.1f, 0.0f}; /* Crawling and standing must be common. */

    return ((range.min == -range.max) ? sizes[(bits >> 16) % 4u] : 1.0f) * value;
}

static void restart(bench *self, uint32_t bits)
{
    const quick_command lost_state = {0};
    const quick_command kept_state = self->controller.any.last;

    if ((bits & 1u) != 0u) {
        ((uint8_t *)&self->controller.supervisor)[(bits >> 8) % sizeof(quick_command)] ^= (uint8_t)(bits >> 24);
    }
    watched_start(&self->controller, &(quick_measurement){.ratio_ref = NAN},
                  ((bits & 6u) == 0u) ? &lost_state : &kept_state);
}

static void change_signal(bench *self, unsigned word, const event *next)
{
    const unsigned manner = next->manner % MANNERS;

    self->periods[word] = (manner == TRUE_VALUE) ? 0u : ((next->period < 128u) ? 1u : (next->period - 126u));
    if (word < BY_SPEED && manner == TRUE_VALUE) {
        self->sound.values[word] = drawn(ordinary[word], next->bits, 1.0f);
    } else if (word < BY_SPEED && manner == WRONG_VALUE) {
        self->wrong.values[word] = drawn(ordinary[word], next->bits, ((next->bits >> 30) == 0u) ? 16.0f : 2.0f);
    } else if (manner == TRUE_VALUE) {
        self->sound.words[word] = next->bits & 1u;
    } else {
        self->wrong.words[word] = (manner == FROZEN) ? self->sound.words[word] : next->bits;
    }
}

static void happen(bench *self, const event *next, bool in_neutral)
{
    const unsigned kind = next->kind % KINDS;

    if (kind < WORDS) {
        change_signal(self, kind, next);
    } else if (kind == SLIP) {
        self->slip = drawn((quick_range){-1.0f, 1.0f}, next->bits, 1.0f);
    } else if (kind == MEND) {
        memset(self->periods, 0, sizeof self->periods);
        self->slip = 0.0f;
    } else if (!in_neutral) {
        restart(self, next->bits);
    }
}

static void follow_the_command(bench *self)
{
    const quick_command *command = &self->controller.any.last;
    quick_measurement *sound = &self->sound.named;
    const float set_rpm = (command->engine_set_rpm > 0.0f) ? command->engine_set_rpm : sound->engine_demand_rpm;
    const float noise_rpm = (float)(self->sample % 2u);

    quick_filter(&sound->pump_rpm, set_rpm + noise_rpm, 0.1f);
    quick_filter(&sound->motor_rpm, (ratio_of(command) - self->slip) * sound->pump_rpm, 0.3f);
    sound->sensor_count++;
    sound->demand_count++;
}

static quick_command step(bench *self, bool in_neutral)
{
    follow_the_command(self);
    signals given = self->sound;

    for (unsigned word = 0; word < WORDS; word++) {
        if ((self->periods[word] != 0u) && ((self->sample % self->periods[word]) == 0u)) {
            given.words[word] = self->wrong.words[word];
        }
    }
    if (in_neutral) {
        given.named.ratio_ref = 0.0f;
        given.named.speed_ref_kmh = 0.0f;
    }
    self->sample++;
    return watched_step(&self->controller, &given.named);
}

static void begin(bench *self, const opening *first)
{
    const float ratio = (IS_VEHICLE ? (float)first->ratio : fabsf((float)first->ratio)) / 64.0f;
#if IS_VEHICLE
    const float manipulated = ratio;
#else
    const float manipulated[] = {70.0f * ratio, 100.0f};
#endif
    quick_command command = {.motor_cc = quick_allocation_data.motor_cc.max};

    *self = (bench){.controller.law = law_number(first->law), .controller.prints = getenv("SWASHPLATE_PRINT") != NULL};
    self->sound.named = (quick_measurement){ratio, 2.0f * first->pressure, 1700.0f, 1700.0f * ratio, 1700.0f, 50.0f};
    for (int sample = 0; sample < 100; sample++) { /* The motor takes time to reach its schedule. */
#if IS_VEHICLE
        quick_allocation_displacements(&(quick_shift){.small = false}, manipulated, &command);
#else
        quick_allocation_displacements(manipulated, &command);
#endif
    }
    if (first->key_on == 0u) { /* A simulation can take over from a command that is no number. */
        command.pump_cc = NAN;
    }
    if ((first->key_on % 2u) != 0u) {
        self->sound.named.ratio_ref = 0.0f;
        self->sound.named.motor_rpm = 0.0f;
        restart(self, 0u);
    } else {
        watched_start(&self->controller, &self->sound.named, &command);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bench self;
    opening first;
    event events[MOST_EVENTS];

    if (size < (sizeof first + sizeof(event))) {
        return 0;
    }
    const size_t given = (size - sizeof first) / sizeof(event);
    const size_t count = (given < MOST_EVENTS) ? given : MOST_EVENTS;
    uint32_t settled_for = 0u;

    memcpy(&first, data, sizeof first);
    memcpy(events, &data[sizeof first], count * sizeof(event));
    begin(&self, &first);
    for (size_t at = 0; (at < count) || (seconds(settled_for) < SETTLED_S); at++) {
        const event *next = &events[at % count];
        const bool in_neutral = at >= count;

        happen(&self, next, in_neutral);
        for (unsigned sample = 0; sample <= (next->samples % 64u); sample++) {
            const quick_command command = step(&self, in_neutral);

            settled_for += in_neutral && (command.ratio_target == 0.0f);
        }
    }
    return 0;
}
