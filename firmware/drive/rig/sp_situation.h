/* What a law is given on the paper's rig. Its manipulated variables are the two displacements. */
#ifndef SP_SITUATION_H
#define SP_SITUATION_H

#include "sp_parameters.h"

/* Both act on the ratio that pi's table is asked for. */
typedef struct {
    float kp;
    float ki; /* in a sample */
} sp_pi_gains;

typedef struct {
    const sp_measurement *measurement; /* screened: it holds no reading that failed a check */
    float reference;
    float ratio;
    float last[SP_MANIPULATED]; /* as last issued */
    float low[SP_MANIPULATED];  /* the bounds on the next */
    float high[SP_MANIPULATED];
    sp_pi_gains gains;
} sp_situation;

#endif
