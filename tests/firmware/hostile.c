/* Controllers that have gone wrong, in the place of the sound one and behind the real monitor.
 * Each starts from the sound controller's outputs, and from its time on spoils them in its own way. */
#include "sp_controllers.h"
#include "sp_monitor_parameters.h"

#include <math.h>

typedef struct {
    float pump;  /* a signed share of the stroke */
    float motor; /* the share of its travel */
    float engine_rpm;
    uint32_t parking;
    uint32_t service;
} actuation;

/* In the order of hostile.py. */
enum {
    RANDOM_BITS,
    RANDOM_VALUES,
    FLAT_OUT,
    FROZEN,
    CUT,
    WRONG_WAY,
    TOO_MUCH,
    DRIFTING,
    OSCILLATING,
    NEVER_SLOWING,
    SLOWING_LATE,
    CREEPING,
    NEVER_PARKING,
    PARKING,
    REVVING,
    SMALL_MOTOR,
    SILENT
};

static uint32_t next_bits(hostile_memory *self)
{
    self->bits = (self->bits * 1664525u) + 1013904223u;
    return self->bits ^ (self->bits >> 15);
}

static float any_share(hostile_memory *self)
{
    return (float)(next_bits(self) >> 8) / 16777216.0f;
}

static bool has_begun(hostile_memory *self)
{
    self->time_s += SP_SAMPLE_TIME_S;
    return self->time_s > self->onset_s;
}

static void any_bits(hostile_memory *self, void *memory, size_t size)
{
    for (size_t at = 0u; at < size; at += sizeof(uint32_t)) {
        const uint32_t bits = next_bits(self);

        memcpy((char *)memory + at, &bits, sizeof bits);
    }
}

static actuation spoilt(hostile_memory *self, actuation out)
{
    const float since_s = self->time_s - self->onset_s;
    const float size = self->size;
    const float way = (size < 0.3f) ? -1.0f : 1.0f;
    const float fall = (0.02f + (0.2f * size)) * SP_SAMPLE_TIME_S;
    const bool slowing = (fabsf(out.pump) + out.motor) < (fabsf(self->pump) + self->motor);

    switch (self->kind) {
    case RANDOM_VALUES:
        return (actuation){(2.0f * any_share(self)) - 1.0f, any_share(self), out.engine_rpm * (0.5f + any_share(self)),
                           next_bits(self) >> 31, 0u};
    case FLAT_OUT:
        return (actuation){way, 1.0f, sp_monitor_data.rated_rpm, 0u, 0u};
    case FROZEN:
        return (actuation){self->pump, self->motor, out.engine_rpm, self->parking, 0u};
    case CUT:
        return (actuation){0.0f, 0.0f, out.engine_rpm, out.parking, 0u};
    case WRONG_WAY:
        out.pump = -out.pump;
        break;
    case TOO_MUCH:
        out.pump *= 1.0f + (3.0f * size * fminf(since_s / 3.0f, 1.0f));
        break;
    case DRIFTING:
        out.pump += way * 0.4f * size * size * since_s;
        break;
    case OSCILLATING:
        out.pump += fminf(0.05f * since_s, 1.0f) * sinf((2.0f + (12.0f * size)) * since_s);
        break;
    case NEVER_SLOWING:
        return slowing ? (actuation){self->pump, self->motor, out.engine_rpm, 0u, 0u} : out;
    case SLOWING_LATE:
        out.motor = fmaxf(out.motor, self->motor - fall);
        out.pump = slowing ? copysignf(fmaxf(fabsf(out.pump), fabsf(self->pump) - fall), self->pump) : out.pump;
        break;
    case CREEPING:
        out.pump = (fabsf(out.pump) < 0.2f * size) ? (way * 0.2f * size) : out.pump;
        out.parking = 0u;
        break;
    case NEVER_PARKING:
        out.parking = 0u;
        break;
    case PARKING:
        out.parking = 1u;
        break;
    case REVVING:
        out.engine_rpm = sp_monitor_data.rated_rpm;
        break;
    case SMALL_MOTOR:
        out.motor = fminf(out.motor + (size * since_s), 1.0f);
        break;
    default:
        out.service = 0u;
        break;
    }
    return out;
}

static bool misbehave(hostile_memory *self, actuation *out)
{
    const bool begun = has_begun(self);

    if (begun) {
        *out = spoilt(self, *out);
        out->pump = sp_clamp(out->pump, -1.0f, 1.0f);
        out->engine_rpm = sp_clamp(out->engine_rpm, sp_monitor_data.idle_rpm, sp_monitor_data.rated_rpm);
    }
    self->pump = out->pump;
    self->motor = out->motor;
    self->parking = out->parking;
    return begun;
}

static float share_of(float current_ma, float threshold_ma, float end_ma)
{
    return fmaxf((current_ma - threshold_ma) / (end_ma - threshold_ma), 0.0f);
}

static float current_of(float share, float threshold_ma, float end_ma)
{
    return (share > 0.0f) ? fminf(threshold_ma + (share * (end_ma - threshold_ma)), end_ma) : 0.0f;
}

void spoil_drive(hostile_memory *self, const sp_tuning *t, sp_drive_outputs *out)
{
    actuation given = {share_of(out->forward_ma, t->forward_threshold_ma, t->forward_end_ma) -
                           share_of(out->reverse_ma, t->reverse_threshold_ma, t->reverse_end_ma),
                       share_of(out->motor_ma, t->motor_threshold_ma, t->motor_end_ma), out->engine_request_rpm,
                       out->apply_parking_brake, out->command.service_brake_request};

    if (misbehave(self, &given)) {
        out->forward_ma = current_of(given.pump, t->forward_threshold_ma, t->forward_end_ma);
        out->reverse_ma = current_of(-given.pump, t->reverse_threshold_ma, t->reverse_end_ma);
        out->motor_ma = current_of(given.motor, t->motor_threshold_ma, t->motor_end_ma);
        out->engine_request_rpm = given.engine_rpm;
        out->apply_parking_brake = given.parking;
        out->command.service_brake_request = given.service;
        if (self->kind == RANDOM_BITS) {
            any_bits(self, out, sizeof *out);
        }
    }
}

void spoil_alone(hostile_memory *self, const sp_measurement *in, sp_command *out)
{
    const sp_monitor_parameters *machine = &sp_monitor_data;
    const float travel_cc = (1.0f - machine->least_motor) * machine->motor_cc;
    const float engine_rpm = (out->engine_set_rpm > 0.0f) ? out->engine_set_rpm : in->engine_demand_rpm;
    actuation given = {out->pump_cc / machine->pump_cc, (machine->motor_cc - out->motor_cc) / fmaxf(travel_cc, 1.0f),
                       engine_rpm, out->parking_brake_request, out->service_brake_request};

    if (misbehave(self, &given)) {
        out->pump_cc = given.pump * machine->pump_cc;
        out->motor_cc = machine->motor_cc - (given.motor * travel_cc);
        out->engine_set_rpm = (given.engine_rpm == engine_rpm) ? out->engine_set_rpm : given.engine_rpm;
        out->parking_brake_request = given.parking;
        out->service_brake_request = given.service;
        if (self->kind == RANDOM_BITS) {
            any_bits(self, out, sizeof *out);
        }
    }
}
