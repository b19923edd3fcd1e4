/* Small helpers on single numbers. */
#ifndef SP_SCALAR_H
#define SP_SCALAR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Of a float's bits. NaN has all of the exponent's set, as infinity has, and some of the fraction's. */
#define SP_ALL_BUT_SIGN 0x7FFFFFFFu
#define SP_INFINITY_BITS 0x7F800000u

typedef struct {
    float min;
    float max;
} sp_range;

/* A compiler that is told that there is no NaN drops or turns round the comparisons that would find one, and may see
 * through a plain copy of its bits. It cannot see through a volatile one. */
static inline uint32_t sp_float_bits(float value)
{
    uint32_t bits;

    (void)memcpy(&bits, &value, sizeof(bits));
    const volatile uint32_t hidden = bits;

    return hidden;
}

static inline bool sp_is_number(float value)
{
    return (sp_float_bits(value) & SP_ALL_BUT_SIGN) <= SP_INFINITY_BITS;
}

static inline bool sp_is_finite(float value)
{
    return (sp_float_bits(value) & SP_ALL_BUT_SIGN) < SP_INFINITY_BITS;
}

/* NaN is in no range. */
static inline bool sp_within(float value, const sp_range *range)
{
    return sp_is_finite(value) && (value >= range->min) && (value <= range->max);
}

static inline float sp_clamp(float value, float min, float max)
{
    return (value > max) ? max : ((value < min) ? min : value);
}

static inline float sp_min(float a, float b)
{
    return (a < b) ? a : b;
}

static inline float sp_max(float a, float b)
{
    return (a > b) ? a : b;
}

/* One sample of a first-order filter. */
static inline void sp_filter(float *state, float value, float gain)
{
    *state += gain * (value - *state);
}

/* The first form is one instruction. Both make +0 of -0, and neither needs libm. */
static inline float sp_abs(float value)
{
#if defined(__GNUC__) && defined(__arm__) && !defined(SP_PORTABLE)
    return __builtin_fabsf(value);
#else
    const float negated = 0.0f - value;

    return (value <= 0.0f) ? negated : value;
#endif
}

/* As a command holds it. */
static inline uint32_t sp_flag(bool set)
{
    return set ? 1u : 0u;
}

#endif
