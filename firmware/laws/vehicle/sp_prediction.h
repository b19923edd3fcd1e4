/* The model of sp_model.h over the MPC's horizon, and how each planned move changes it.
 *
 * It is linearised about a vehicle that keeps its present acceleration. So it is exact in any steady state. */
#ifndef SP_PREDICTION_H
#define SP_PREDICTION_H

#include "sp_interval_qp.h"
#include "sp_mpc_parameters.h"
#include "sp_operating_point.h"

typedef struct {
    float value;
    float per_move[SP_QP_VARIABLES];
} sp_predicted;

typedef struct {
    float nominal_rate;
    float unit_rate; /* that a move of 1 adds to it */
    float gearing;
    sp_predicted ratio;
    sp_predicted plate_ratio;
    sp_predicted force;
    sp_predicted speed;
    sp_predicted engine;     /* half a step ahead of the others */
    sp_predicted mean_force; /* these two over the last step */
    sp_predicted mean_speed;
    sp_predicted pump_torque;
} sp_prediction;

void sp_prediction_start(sp_prediction *prediction, const sp_operating_point *point);

/* One step of the horizon, during which this move acts. */
void sp_prediction_step(sp_prediction *prediction, const sp_operating_point *point, const sp_mpc_parameters *design,
                        uint32_t move);

#endif
