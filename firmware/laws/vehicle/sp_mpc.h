/* The MPC: it plans the ratio's rate over about a second, so that the vehicle follows its approach to the wanted speed
 * while acceleration, pressure and engine speed stay within their constraints. It has no memory. */
#ifndef SP_MPC_H
#define SP_MPC_H

#include "sp_law.h"
#include "sp_mpc_parameters.h"

typedef struct {
    char unused; /* C has no empty struct */
} sp_mpc_memory;

/* The first move of the best plan. */
float sp_mpc_rate(const sp_mpc_parameters *design, const sp_operating_point *point, uint32_t *iterations);

extern const sp_law sp_mpc_law;

#endif
