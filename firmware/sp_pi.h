/* Feedforward plus PI. Both gains act on the ratio that the feedforward table is asked for. */
#ifndef SP_PI_H
#define SP_PI_H

#include "sp_guard.h"
#include "sp_sizes.h"

typedef struct {
    float ratio[SP_PI_POINTS]; /* rising */
    float pump_cc[SP_PI_POINTS];
    float motor_cc[SP_PI_POINTS];
    float displacement_ratio[SP_PI_POINTS]; /* pump over motor; rising */
    float kp;
    float ki_per_sample;
} sp_pi_design;

typedef struct {
    float integral;
} sp_pi_memory;

extern const sp_pi_design sp_pi_data;
extern const sp_law sp_pi_law;

#endif
