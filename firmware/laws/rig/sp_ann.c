#include "sp_ann.h"

#include "sp_allocation.h"
#include "sp_ann_net.h"
#include "sp_ann_parameters.h"

/* Where each group of the net's features begins. */
enum { ERROR, RECENT_CHANGE, TRACKED, CHANGES = TRACKED + SP_ANN_TRACKED };

static const sp_ann_parameters *const parameters = &sp_ann_data;

static void track(const sp_situation *now, float *tracked)
{
    tracked[SP_ANN_RATIO] = now->ratio;
    tracked[SP_ANN_PRESSURE] = now->measurement->pressure_bar;
    tracked[SP_ANN_PUMP_SPEED] = now->measurement->pump_rpm;
    for (int i = 0; i < SP_MANIPULATED; i++) {
        tracked[SP_ANN_LAST + i] = now->last[i];
    }
}

static bool within_training_range(const sp_situation *now)
{
    const sp_training_range_parameters *range = &sp_training_range_data;

    return sp_within(now->ratio, &range->ratio) && sp_within(now->measurement->pressure_bar, &range->pressure_bar) &&
           sp_within(now->measurement->pump_rpm, &range->pump_rpm);
}

static float within(float value, float limit)
{
    return sp_clamp(value, -limit, limit);
}

/* How far short to aim, so that noise does not overshoot. A transient can only double the estimate's input. */
static float shortfall(sp_ann_memory *ann, float ratio)
{
    const float change = sp_min(sp_abs(ratio - ann->tracked[SP_ANN_RATIO]),
                                (2.0f * ann->noise) + parameters->noise_floor);

    sp_filter(&ann->noise, change, parameters->noise_gain);
    return parameters->noise_margin * ann->noise * within(ann->recent_change / parameters->noise_margin_span, 1.0f);
}

static void start(void *memory, const sp_situation *now)
{
    sp_ann_memory *ann = memory;

    ann->integral = 0.0f;
    ann->recent_change = 0.0f;
    ann->noise = 0.0f;
    ann->reference = now->reference;
    track(now, ann->tracked);
}

static void follow_reference(sp_ann_memory *ann, float reference)
{
    const float jump = reference - ann->reference;
    const float clearing = parameters->integral_pause * jump * jump;

    /* What the integral has learnt belongs to the old ratio, so a step clears it. */
    ann->integral /= 1.0f + (clearing * clearing);
    ann->recent_change = (parameters->recent_decay * ann->recent_change) + jump;
    ann->reference = reference;
}

static void integrate(sp_ann_memory *ann, float error, float anti_windup)
{
    const float pause = 1.0f + (parameters->integral_pause * ann->recent_change * ann->recent_change);
    const float growth = anti_windup / pause * parameters->integral_gain * within(error, parameters->integral_band);

    ann->integral = within(ann->integral + growth, parameters->integral_limit);
}

static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    sp_ann_memory *ann = memory;
    const float error = now->reference - now->ratio;
    float features[SP_ANN_NET_INPUTS];

    track(now, &features[TRACKED]);
    follow_reference(ann, now->reference);
    features[ERROR] = within(error + ann->integral - shortfall(ann, now->ratio), parameters->error_limit);
    features[RECENT_CHANGE] = within(ann->recent_change, parameters->error_limit);
    for (int i = 0; i < SP_ANN_TRACKED; i++) {
        features[CHANGES + i] = features[TRACKED + i] - ann->tracked[i];
        ann->tracked[i] = features[TRACKED + i];
    }
    sp_ann_net_eval(features, decision->wanted);
    integrate(ann, error, sp_allocation_anti_windup(decision->wanted, now, error));
    decision->integral = ann->integral;
    decision->status = within_training_range(now) ? SP_LAW_OK : SP_LAW_OUTSIDE_TRAINING;
}

const sp_law sp_ann_law = {start, step, true};
