/* The distilled controller: a tanh net with a short memory and integral action. */
#ifndef SP_ANN_H
#define SP_ANN_H

#include "sp_law.h"

/* The net sees each of these, and its change. */
enum { SP_ANN_RATIO, SP_ANN_PRESSURE, SP_ANN_PUMP_SPEED, SP_ANN_LAST, SP_ANN_TRACKED = SP_ANN_LAST + SP_MANIPULATED };

typedef struct {
    float integral;
    float recent_change; /* of the reference */
    float reference;
    float noise; /* the ratio's mean change in a sample */
    float tracked[SP_ANN_TRACKED];
} sp_ann_memory;

extern const sp_law sp_ann_law;

#endif
