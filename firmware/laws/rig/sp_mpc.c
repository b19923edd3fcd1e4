#include "sp_mpc.h"

#include <string.h>

#include "sp_mpc_layers.h"

enum { PRESSURE, PUMP_SPEED, RATIO };
/* What follows the estimate among the QP's parameters. */
enum { AIM = SP_MPC_ESTIMATES, ONE, STEADY, LAST = STEADY + SP_MANIPULATED };

static const sp_mpc_parameters *const design = &sp_mpc_data;

static float dot(const float *a, const float *b, int count)
{
    float sum = 0.0f;

    for (int i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

static void gather_known(const sp_situation *now, float *known)
{
    for (int i = 0; i < SP_MANIPULATED; i++) {
        known[i] = now->last[i] * design->per_manipulated[i];
    }
    known[SP_MANIPULATED + PRESSURE] = now->measurement->pressure_bar * design->per_output[PRESSURE];
    known[SP_MANIPULATED + PUMP_SPEED] = now->measurement->pump_rpm * design->per_output[PUMP_SPEED];
    known[SP_MANIPULATED + RATIO] = now->ratio * design->per_output[RATIO];
    known[SP_MPC_KNOWN - 1] = 1.0f;
}

static float distance(uint32_t model, float ratio)
{
    return sp_abs(sp_mpc_models[model].ratio - ratio);
}

/* The models are in order of ratio, so the search can start anywhere. */
static uint32_t nearest_model(uint32_t start_at, float ratio)
{
    uint32_t model = start_at;

    while (((model + 1u) < (uint32_t)SP_MPC_MODELS) && (distance(model + 1u, ratio) < distance(model, ratio))) {
        model++;
    }
    while ((model > 0u) && (distance(model - 1u, ratio) < distance(model, ratio))) {
        model--;
    }
    return model;
}

/* Every filter keeps estimating, so that the next model is ready when it takes over. */
static void estimate(sp_mpc_memory *mpc, const float *known)
{
    float inputs[SP_MPC_ESTIMATES + SP_MPC_KNOWN];

    (void)memcpy(&inputs[SP_MPC_ESTIMATES], known, sizeof(float[SP_MPC_KNOWN]));
    for (int model = 0; model < SP_MPC_MODELS; model++) {
        (void)memcpy(inputs, mpc->estimates[model], sizeof mpc->estimates[model]);
        sp_mpc_filter(sp_mpc_models[model].filter, inputs, mpc->estimates[model]);
    }
}

/* A little short after a change, so that load noise does not overshoot. */
static float aim(sp_mpc_memory *mpc, float reference)
{
    mpc->recent_change = (design->approach_decay * mpc->recent_change) + (reference - mpc->reference);
    mpc->reference = reference;
    return reference - (design->approach_share * mpc->recent_change);
}

/* The scaled variables on the conventional schedule that supply the needed ratio. */
static void schedule(const float *gains, float needed, float *steady)
{
    enum { PUMP, MOTOR };
    float pump = (needed - gains[MOTOR]) / gains[PUMP];
    float motor = 1.0f;

    if ((pump > design->pump_knee) && (gains[MOTOR] < 0.0f)) {
        const float smallest = sp_allocation_data.motor_cc.min * (1.0f / sp_allocation_data.motor_cc.max);

        motor = sp_clamp((needed - (gains[PUMP] * design->pump_knee)) / gains[MOTOR], smallest, 1.0f);
        pump = (needed - (gains[MOTOR] * motor)) / gains[PUMP];
    }
    steady[PUMP] = sp_clamp(pump, 0.0f, 1.0f);
    steady[MOTOR] = motor;
}

static void bound_plan(const sp_situation *now, float *lower, float *upper)
{
    for (int variable = 0; variable < SP_MANIPULATED; variable++) {
        for (int i = variable; i < SP_QP_VARIABLES; i += SP_MANIPULATED) {
            lower[i] = now->low[variable] * design->per_manipulated[variable];
            upper[i] = now->high[variable] * design->per_manipulated[variable];
        }
    }
}

static void start(void *memory, const sp_situation *now)
{
    sp_mpc_memory *mpc = memory;
    float known[SP_MPC_KNOWN];

    (void)memset(mpc, 0, sizeof *mpc);
    gather_known(now, known);
    for (int model = 0; model < SP_MPC_MODELS; model++) {
        for (int i = 0; i < SP_MPC_ESTIMATES; i++) {
            mpc->estimates[model][i] = dot(sp_mpc_models[model].steady[i], known, SP_MPC_KNOWN);
        }
    }
    mpc->reference = now->reference;
    mpc->active = nearest_model(0u, now->ratio - design->tie_break);
}

static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    sp_mpc_memory *mpc = memory;
    const uint32_t nearest = nearest_model(mpc->active, now->ratio);
    float known[SP_MPC_KNOWN];
    float parameters[SP_MPC_PARAMETERS];
    float gradient[SP_QP_PADDED] = {0};
    float lower[SP_QP_PADDED] = {0};
    float upper[SP_QP_PADDED] = {0};
    float plan[SP_QP_PADDED];

    gather_known(now, known);
    estimate(mpc, known);
    if ((distance(nearest, now->ratio) + design->switch_margin) < distance(mpc->active, now->ratio)) {
        mpc->active = nearest;
    }
    const sp_mpc_model *model = &sp_mpc_models[mpc->active];

    (void)memcpy(parameters, mpc->estimates[mpc->active], sizeof mpc->estimates[0]);
    parameters[AIM] = aim(mpc, now->reference) * design->per_output[RATIO];
    parameters[ONE] = 1.0f;
    /* The steady state is that of the machine as estimated, so pulling toward it leaves no offset. */
    schedule(model->gains, dot(model->target, parameters, STEADY), &parameters[STEADY]);
    for (int i = 0; i < SP_MANIPULATED; i++) {
        parameters[LAST + i] = now->last[i] * design->per_manipulated[i];
    }
    sp_mpc_gradient(model->gradient, parameters, gradient);
    bound_plan(now, lower, upper);

    const bool solved = sp_qp_solve(model->qp, gradient, lower, upper, &mpc->qp, plan, &decision->solver_iterations);

    for (int i = 0; i < SP_MANIPULATED; i++) {
        decision->wanted[i] = solved ? (plan[i] * sp_allocation_data.ranges[i].max) : now->last[i];
    }
    decision->model_index = mpc->active;
    decision->status = solved ? SP_LAW_OK : SP_LAW_FAILED;
}

const sp_law sp_mpc_law = {start, step, true};
