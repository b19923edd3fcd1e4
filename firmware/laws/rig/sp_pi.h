/* Feedforward plus PI. Both gains act on the ratio that the table is asked for. */
#ifndef SP_PI_H
#define SP_PI_H

#include "sp_law.h"

typedef struct {
    float integral;
} sp_pi_memory;

extern const sp_law sp_pi_law;

#endif
