/* Where the laws differ on the paper's rig: they give the two displacements themselves, and nothing ramps. */
#ifndef SP_VARIANT_H
#define SP_VARIANT_H

#include "sp_law.h"

/* What the net's outputs and the QP's variables are added to. */
static inline float sp_variant_origin(float followed)
{
    (void)followed;
    return 0.0f;
}

/* The net's last features: here, none. */
static inline void sp_variant_bound_features(const sp_situation *now, const float *followed, const float *features)
{
    (void)now;
    (void)followed;
    (void)features;
}

/* On the planned moves after the first. */
static inline sp_range sp_variant_later_bounds(sp_range first)
{
    return first;
}

/* The scaled variables on the conventional schedule that supply the needed ratio. */
static inline void sp_variant_steady(const float *gains, float needed, float pump_knee, float *steady)
{
    enum { PUMP, MOTOR };
    float pump = (needed - gains[MOTOR]) / gains[PUMP];
    float motor = 1.0f;

    if ((pump > pump_knee) && (gains[MOTOR] < 0.0f)) {
        const float smallest = sp_allocation_data.motor_cc.min * (1.0f / sp_allocation_data.motor_cc.max);

        motor = sp_clamp((needed - (gains[PUMP] * pump_knee)) / gains[MOTOR], smallest, 1.0f);
        pump = (needed - (gains[MOTOR] * motor)) / gains[PUMP];
    }
    steady[PUMP] = sp_clamp(pump, 0.0f, 1.0f);
    steady[MOTOR] = motor;
}

#endif
