/* What a control law is given, and all that it can say. It cannot reach the mode, the checks or the command. */
#ifndef SP_LAW_H
#define SP_LAW_H

#include "sp_situation.h"

typedef enum {
    SP_LAW_OK,
    SP_LAW_FAILED,          /* it has no answer */
    SP_LAW_OUTSIDE_TRAINING /* it has one, but cannot vouch for it */
} sp_law_status;

/* A law gets this as all zero. */
typedef struct {
    float wanted[SP_MANIPULATED]; /* before their limits: see sp_situation.h */
    sp_law_status status;
    float integral; /* the rest is telemetry */
    uint32_t model_index;
    uint32_t solver_iterations;
} sp_decision;

typedef struct {
    void (*start)(void *memory, const sp_situation *now);
    void (*step)(void *memory, const sp_situation *now, sp_decision *decision);
    bool falls_back; /* whether pi replaces it if it fails */
} sp_law;

#endif
