/* What a control law is given, and all that it can say. It cannot reach the mode, the checks or the command. */
#ifndef SP_LAW_H
#define SP_LAW_H

#include <stddef.h>

#include "sp_parameters.h"

/* Both act on the ratio that pi's table is asked for. */
typedef struct {
    float kp;
    float ki; /* in a sample */
} sp_pi_gains;

/* A law's manipulated variables are the two displacements or, on a vehicle, their ratio. See sp_allocation.h. */
typedef struct {
    const sp_measurement *measurement; /* screened: it holds no reading that failed a check */
    float reference;                   /* on a vehicle, the demand behind its ramps */
    float ratio;
    float last[SP_MANIPULATED]; /* as last issued */
    float low[SP_MANIPULATED];  /* the bounds on the next */
    float high[SP_MANIPULATED];
    sp_pi_gains gains; /* as they are tuned */
} sp_situation;

typedef enum {
    SP_LAW_OK,
    SP_LAW_FAILED,          /* it has no answer */
    SP_LAW_OUTSIDE_TRAINING /* it has one, but cannot vouch for it */
} sp_law_status;

/* A law gets this as all zero. */
typedef struct {
    float wanted[SP_MANIPULATED];
    sp_law_status status;
    float integral; /* the rest is telemetry */
    uint32_t model_index;
    uint32_t solver_iterations;
} sp_decision;

typedef struct {
    void (*start)(void *memory, const sp_situation *now);
    void (*step)(void *memory, const sp_situation *now, sp_decision *decision);
    bool falls_back;         /* whether pi replaces it if it fails */
    const float *ramp_share; /* of a vehicle's ramps, if it wants gentler ones; or NULL */
} sp_law;

/* The last command, moved along by this change of the reference. */
static inline void sp_law_follow(const sp_situation *now, float change, float *followed)
{
    for (int i = 0; i < SP_MANIPULATED; i++) {
        followed[i] = now->last[i] + change;
    }
}

#endif
