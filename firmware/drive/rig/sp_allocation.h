/* Control allocation: how a law's manipulated variables become displacements. */
#ifndef SP_ALLOCATION_H
#define SP_ALLOCATION_H

#include "sp_law.h"

void sp_allocation_manipulated(const sp_command *command, float *manipulated);

/* `command` arrives as the last one. */
void sp_allocation_displacements(const float *manipulated, sp_command *command);
float sp_allocation_displacement_ratio(const float *manipulated);

/* The factor on integral action: 1, or less as the output saturates in the direction of the error. */
float sp_allocation_anti_windup(const float *wanted, const sp_situation *now, float error);

#endif
