/* The monitor's own arithmetic. */
#ifndef SP_MONITOR_NUMBERS_H
#define SP_MONITOR_NUMBERS_H

#include <stdbool.h>
#include <string.h>

#include "sp_signals.h"

#define SP_EXPONENT_BITS 0x7F800000u

/* By its bits, behind a volatile: a compiler that is told that there is no NaN would drop a comparison. */
static inline bool sp_finite(float value)
{
    uint32_t bits;

    (void)memcpy(&bits, &value, sizeof(bits));
    const volatile uint32_t hidden = bits;

    return (hidden & SP_EXPONENT_BITS) != SP_EXPONENT_BITS;
}

static inline bool sp_inside(float value, float least, float most)
{
    return sp_finite(value) && (value >= least) && (value <= most);
}

static inline float sp_lesser(float a, float b)
{
    return (a < b) ? a : b;
}

static inline float sp_greater(float a, float b)
{
    return (a > b) ? a : b;
}

static inline float sp_bounded(float value, float least, float most)
{
    return sp_lesser(sp_greater(value, least), most);
}

static inline float sp_size(float value)
{
#if defined(__GNUC__) && defined(__arm__) && !defined(SP_PORTABLE)
    return __builtin_fabsf(value);
#else
    return sp_greater(value, -value);
#endif
}

static inline uint32_t sp_if(bool condition, uint32_t bits)
{
    return condition ? bits : 0u;
}

/* The time for which a condition has held without a break. */
static inline float sp_lasted(float before_s, bool condition)
{
    return condition ? (before_s + SP_SAMPLE_TIME_S) : 0.0f;
}

/* The same, but it counts back down, so that a condition which comes and goes adds up. */
static inline float sp_added_up(float before_s, bool condition)
{
    return condition ? (before_s + SP_SAMPLE_TIME_S) : sp_greater(before_s - SP_SAMPLE_TIME_S, 0.0f);
}

#endif
