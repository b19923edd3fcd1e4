#include "sp_field.h"

#include <string.h>

float sp_float_of_word(uint32_t word)
{
    float value;

    (void)memcpy(&value, &word, sizeof(value));
    return value;
}

uint32_t sp_word_of_float(float value)
{
    uint32_t word;

    (void)memcpy(&word, &value, sizeof(word));
    return word;
}

/* Where one of the field's bits lies, as 8 times its byte plus its place in that byte. */
static uint32_t position_of(const sp_field *field, uint32_t bit)
{
    const uint32_t position = field->shift + bit;

    return field->big_endian ? (position ^ 0x38u) : position;
}

static float scaled(const sp_field *field, float from)
{
    float to = (field->points > 0u) ? field->curve[0].to : ((field->gain * from) + field->bias);

    for (uint32_t i = 1u; i < field->points; i++) {
        const sp_curve_point *left = &field->curve[i - 1u];
        const sp_curve_point *right = &field->curve[i];

        if (from >= right->from) {
            to = right->to;
        } else if (from > left->from) {
            to = left->to + ((right->to - left->to) * ((from - left->from) / (right->from - left->from)));
        } else {
            /* The curve is level before its first point. */
        }
    }
    return to;
}

static float number_of(const sp_field *field, uint32_t bits)
{
    const uint32_t sign = (uint32_t)1u << (field->length - 1u);
    const bool negative = (field->type == SP_FIELD_SIGNED) && ((bits & sign) != 0u);
    const uint32_t size = negative ? (sign - (bits - sign)) : bits;
    const float whole = negative ? -(float)size : (float)size;

    return (field->type == SP_FIELD_FLOAT) ? sp_float_of_word(bits) : whole;
}

bool sp_field_read(const sp_field *field, const uint8_t *data, float *value)
{
    uint32_t bits = 0u;

    for (uint32_t bit = 0u; bit < field->length; bit++) {
        const uint32_t position = position_of(field, bit);

        bits |= (((uint32_t)data[position / 8u] >> (position % 8u)) & 1u) << bit;
    }
    const float raw = number_of(field, bits);
    bool good = (raw >= field->least) && (raw <= field->most);

    for (uint32_t i = 0u; i < field->codes; i++) {
        good = good && (bits != field->code[i]);
    }
    *value = scaled(field, raw);
    return good;
}

static uint32_t bits_of(const sp_field *field, float value)
{
    const float wanted = scaled(field, value);
    const float at_least = (wanted > field->least) ? wanted : field->least;
    const float raw = (at_least < field->most) ? at_least : field->most;
    const float size = ((raw < 0.0f) ? -raw : raw) + 0.5f;
    const uint32_t whole = (size < 4294967296.0f) ? (uint32_t)size : UINT32_MAX;
    const uint32_t negated = 0u - whole;
    const uint32_t rounded = (raw < 0.0f) ? negated : whole;

    return (field->type == SP_FIELD_FLOAT) ? sp_word_of_float(raw) : rounded;
}

void sp_field_write(const sp_field *field, uint32_t word, uint8_t *data)
{
    const bool unscaled = (field->type == SP_FIELD_UNSIGNED) && (field->points == 0u) && (field->gain == 1.0f) &&
                          (field->bias == 0.0f);
    uint32_t bits;

    if (field->integer) {
        bits = unscaled ? word : bits_of(field, (float)word);
    } else if ((word & 0x7FFFFFFFu) <= 0x7F800000u) {
        bits = bits_of(field, sp_float_of_word(word));
    } else {
        bits = (field->codes > 0u) ? field->code[0] : bits_of(field, 0.0f);
    }
    for (uint32_t bit = 0u; bit < field->length; bit++) {
        const uint32_t position = position_of(field, bit);
        const uint32_t others = data[position / 8u] & ~((uint32_t)1u << (position % 8u));

        data[position / 8u] = (uint8_t)(others | (((bits >> bit) & 1u) << (position % 8u)));
    }
}
