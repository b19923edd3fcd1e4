/* What fmi2.c and a model share.
 *
 * A model gives `model_state`, `model_start`, `model_step` and `model_shift_pointers`. They read the inputs and write the
 * outputs in one array of doubles, whose index is the value reference. A double holds every integer of ours exactly. */
#ifndef VARIABLE_H
#define VARIABLE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { CAUSALITY_PARAMETER, CAUSALITY_INPUT, CAUSALITY_OUTPUT } variable_causality;

typedef struct {
    const char *name;
    variable_causality causality;
    bool is_integer;
    double start;
    bool checked; /* against the range, which also refuses NaN */
    double min;
    double max;
    double rounding; /* a value this far outside the range counts as its limit */
} scalar_variable;

typedef enum { OUTCOME_DONE, OUTCOME_STALLED, OUTCOME_DIVERGED } model_outcome;

#endif
