/* The distilled controller: a tanh net with a short memory and integral action. */
#ifndef SP_ANN_H
#define SP_ANN_H

#include "sp_guard.h"

/* Ratio, pressure, pump speed and the last two displacements. The net sees each, and its change. */
#define SP_ANN_SENSED 5

typedef struct {
    float integral_gain; /* for each sample */
    float integral_band; /* a larger error counts as this one, so that transients add little */
    float integral_limit;
    float recent_decay;
    sp_range pump_at_end_cc; /* the pump counts as at its stop from here outward */
    float motor_at_end_cc;
} sp_ann_design;

typedef struct {
    float integral;
    float recent_change; /* of the reference */
    float reference;
    float sensed[SP_ANN_SENSED];
} sp_ann_memory;

extern const sp_ann_design sp_ann_data;
extern const sp_law sp_ann_law;

#endif
