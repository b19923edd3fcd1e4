/* Small helpers on single floats. */
#ifndef SP_SCALAR_H
#define SP_SCALAR_H

#include <stdbool.h>

typedef struct {
    float min;
    float max;
} sp_range;

/* Written as "inside" so that NaN, which fails every comparison, counts as out of range. */
static inline bool sp_within(float value, const sp_range *range)
{
    return (value >= range->min) && (value <= range->max);
}

static inline float sp_clamp(float value, float min, float max)
{
    return (value > max) ? max : ((value < min) ? min : value);
}

static inline float sp_abs(float value)
{
    return (value < 0.0f) ? -value : value;
}

#endif
