/* Control allocation: between the two displacements and their ratio. The pump strokes first, and then the motor. */
#ifndef SP_ALLOCATION_H
#define SP_ALLOCATION_H

#include "sp_shift.h"

/* The pump's displacement over the motor's, without the deadband. */
float sp_allocation_ratio(const sp_command *command);

/* `command` arrives as the last one. */
void sp_allocation_displacements(const sp_shift *shift, float ratio, sp_command *command);

#endif
