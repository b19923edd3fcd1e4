/* Feedforward plus PI. Both gains act on the ratio that the table is asked for. */
#ifndef SP_PI_H
#define SP_PI_H

#include "sp_law.h"

typedef struct {
    float expected; /* the reference, as late as the machine follows it */
    float integral;
} sp_pi_memory;

extern const sp_law sp_pi_law;

#endif
