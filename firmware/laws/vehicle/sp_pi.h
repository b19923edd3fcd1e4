/* A ramp with feed-forward of the leakage, plus PI on the speed. It leaves the machine's limits to sp_limits.h. */
#ifndef SP_PI_H
#define SP_PI_H

#include "sp_law.h"
#include "sp_pi_parameters.h"

/* Both are speeds, positive forward. */
typedef struct {
    float expected; /* from the command, as late as the vehicle follows it */
    float integral; /* by which the vehicle has been slower than that */
} sp_pi_memory;

void sp_pi_take_over(sp_pi_memory *pi, const sp_operating_point *point);
float sp_pi_rate(sp_pi_memory *pi, const sp_pi_parameters *design, const sp_pi_gains *gains,
                 const sp_operating_point *point);

extern const sp_law sp_pi_law;

#endif
