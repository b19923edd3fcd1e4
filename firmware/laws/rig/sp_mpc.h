/* A bank of linear MPCs, scheduled on the ratio. Manipulated variables are scaled by their upper limits, and the measured
 * outputs (pressure, pump speed, ratio) by their typical sizes. */
#ifndef SP_MPC_H
#define SP_MPC_H

#include "sp_law.h"
#include "sp_mpc_parameters.h"
#include "sp_qp.h"

#define SP_MPC_OUTPUTS 3
#define SP_MPC_KNOWN (SP_MANIPULATED + SP_MPC_OUTPUTS + 1)              /* last command, outputs, 1 */
#define SP_MPC_PARAMETERS (SP_MPC_ESTIMATES + (2 * SP_MANIPULATED) + 2) /* estimate, reference, 1, steady, last */

/* The floats of a layer, as sp_dense.h lays it out. */
#define SP_MPC_LAYER(inputs, units) (((inputs) + 1) * 4 * (((units) + 3) / 4))

typedef struct {
    float ratio;                                  /* of its operating point */
    float steady[SP_MPC_ESTIMATES][SP_MPC_KNOWN]; /* the estimate at rest */
    float target[SP_MPC_ESTIMATES + 2];           /* the ratio that the commands must supply */
    float gains[SP_MANIPULATED];                  /* of the steady ratio, by each command */
    /* One step of its Kalman filter, from the last estimate and what is known. The biases stand for the 1. */
    float filter[SP_MPC_LAYER(SP_MPC_ESTIMATES + SP_MPC_KNOWN - 1, SP_MPC_ESTIMATES)];
    float gradient[SP_MPC_LAYER(SP_MPC_PARAMETERS, SP_QP_VARIABLES)]; /* the QP's linear term */
    const sp_qp *qp;
} sp_mpc_model;

typedef struct {
    float estimates[SP_MPC_MODELS][SP_MPC_ESTIMATES];
    float reference;
    float recent_change; /* of the reference */
    uint32_t active;
    sp_qp_memory qp;
} sp_mpc_memory;

extern const sp_mpc_model sp_mpc_models[SP_MPC_MODELS];
extern const sp_law sp_mpc_law;

#endif
