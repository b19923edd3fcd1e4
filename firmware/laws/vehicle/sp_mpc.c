#include "sp_mpc.h"

#include "sp_goal.h"
#include "sp_prediction.h"

#define MOVES ((uint32_t)SP_QP_VARIABLES)
#define STEPS ((uint32_t)SP_MPC_STEPS)

static const sp_model_parameters *const model = &sp_model_data;

/* Weighs `one + factor * other`, as far as it is outside the interval. */
static void constrain(sp_qp_row *row, float weight, const sp_predicted *one, float factor, const sp_predicted *other,
                      sp_range allowed)
{
    const float nominal = one->value + (factor * other->value);

    for (uint32_t j = 0u; j < MOVES; j++) {
        row->row[j] = weight * (one->per_move[j] + (factor * other->per_move[j]));
    }
    row->allowed = (sp_range){weight * (allowed.min - nominal), weight * (allowed.max - nominal)};
}

/* Each change of the rate costs, the first from the rate last issued. */
static void weigh_moves(sp_qp_row *rows, const sp_mpc_parameters *design, const sp_operating_point *point,
                        const sp_prediction *prediction)
{
    const float weight = design->move_weight * (1.0f + (design->cold_move_weight * sp_goal_coldness(point))) *
                         (1.0f + (design->blocked_move_weight * point->blocked));
    const float last = weight * (point->rate - prediction->nominal_rate) / prediction->unit_rate;

    rows[0] = (sp_qp_row){.row = {weight}, .allowed = {last, last}};
    for (uint32_t j = 1u; j < MOVES; j++) {
        rows[j] = (sp_qp_row){.allowed = {0.0f, 0.0f}};
        rows[j].row[j] = weight * design->later_move_share[j];
        rows[j].row[j - 1u] = -rows[j].row[j];
    }
}

/* Within the limits on pressure and acceleration. A hill or a brake may slow the vehicle by more than the drive may. */
static sp_range allowed_force(const sp_mpc_parameters *design, const sp_operating_point *point, float gearing,
                              float speed)
{
    const float room = design->acceleration_share * model->vehicle_time_s;
    const float against = sp_clamp(speed / (model->deceleration * sp_goal_data.reversal_s), -1.0f, 1.0f);
    const float more = model->deceleration - model->acceleration;
    const float up = room * (model->acceleration + (more * sp_max(-against, 0.0f)));
    const float down = room * (model->acceleration + (more * sp_max(against, 0.0f)));

    return (sp_range){sp_clamp(point->resistance - down, -SP_RELIEVING / gearing, 0.0f),
                      sp_clamp(point->resistance + up, 0.0f, point->pressure_limit / gearing)};
}

/* The engine may near its floor or its overspeed no faster than a first-order lag would. That bounds the pump's torque,
 * less `per_engine` times the engine's speed. Slowing down a little is always allowed: on a descent that is too steep,
 * it is the only cure. */
static sp_range allowed_torque(const sp_mpc_parameters *design, const sp_operating_point *point, float per_engine)
{
    const float floor = sp_min(point->engine_floor, point->engine + (design->engine_s * design->recovery_per_s));
    const float slowing = point->resistance - (model->vehicle_time_s * point->least_slowing);
    const float sure = (model->pump_torque * point->plate_ratio * slowing) - (per_engine * point->engine);

    return (
        sp_range){sp_min(-point->absorbable_torque - (per_engine * design->overspeed_share * model->overspeed), sure),
                  point->available_torque - (per_engine * floor)};
}

float sp_mpc_rate(const sp_mpc_parameters *design, const sp_operating_point *point, uint32_t *iterations)
{
    const sp_manner manner = {design->speeding_up_share, design->slowing_down_share, design->response_factor};
    const float per_force = 1.0f / (model->vehicle_time_s * model->acceleration);
    const float per_engine = model->engine_time_s / design->engine_s;
    const sp_range torque = allowed_torque(design, point, per_engine);
    sp_qp_row rows[SP_QP_ROWS];
    float moves[SP_QP_VARIABLES];
    float approach_speed = point->speed;
    sp_prediction prediction;

    sp_prediction_start(&prediction, point);
    weigh_moves(rows, design, point, &prediction);
    for (uint32_t k = 0u; k < STEPS; k++) {
        sp_qp_row *own = &rows[MOVES + (3u * k)];
        const sp_approach approach = sp_goal_approach(point, &manner, approach_speed);

        sp_prediction_step(&prediction, point, design, design->move_in_step[k]);
        const sp_range force = allowed_force(design, point, prediction.gearing, approach_speed);
        const float wanted = sp_clamp(point->resistance + (model->vehicle_time_s * approach.acceleration), force.min,
                                      force.max);
        const float per_speed = -model->vehicle_time_s * approach.per_speed;
        const float aim = wanted + (per_speed * approach_speed);

        constrain(&own[0], per_force, &prediction.mean_force, per_speed, &prediction.mean_speed, (sp_range){aim, aim});
        constrain(&own[1], design->force_weight * per_force, &prediction.force, 0.0f, &prediction.force, force);
        constrain(&own[2], design->engine_weight, &prediction.pump_torque, -per_engine, &prediction.engine, torque);
        approach_speed += design->step_s * (1.0f - point->blocked) * (wanted - point->resistance) /
                          model->vehicle_time_s;
    }
    *iterations = sp_interval_qp_solve(rows, design->max_iterations, moves);
    return prediction.nominal_rate + (prediction.unit_rate * moves[0]);
}

static void start(void *memory, const sp_situation *now)
{
    (void)memory;
    (void)now;
}

static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    (void)memory;
    decision->wanted[0] = sp_mpc_rate(&sp_mpc_data, &now->point, &decision->solver_iterations);
}

const sp_law sp_mpc_law = {start, step, true};
