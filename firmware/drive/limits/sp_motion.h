/* A vehicle's limits are written for the size of its speed, whichever way it drives. Speeds are the motor's. */
#ifndef SP_MOTION_H
#define SP_MOTION_H

#include "sp_parameters.h"

#define SP_RATIO 0 /* the displacement ratio's place among the manipulated variables: it is the only one */

/* The most by which the speed may fall and rise in a sample. A negative `up` forces it down. */
typedef struct {
    float down;
    float up;
} sp_steps;

static inline float sp_direction(float value)
{
    return (value < 0.0f) ? -1.0f : 1.0f;
}

/* The motor's largest displacement over the one that it has at this ratio. Leakage and compliance grow with it. */
static inline float sp_motor_gearing(float ratio)
{
    return sp_max(sp_abs(ratio) * sp_observer_data.per_knee, 1.0f);
}

#endif
