#include "sp_ann.h"

#include "sp_allocation.h"
#include "sp_ann_net.h"
#include "sp_ann_parameters.h"
#include "sp_variant.h"

/* Where each group of the net's features begins. */
enum { ERROR, RECENT_CHANGE, TRACKED, CHANGES = TRACKED + SP_ANN_TRACKED, BOUNDS = CHANGES + SP_ANN_TRACKED };

static const sp_ann_parameters *const parameters = &sp_ann_data;

/* Of the last command, it tracks what did not come from following the reference. */
static void track(const sp_situation *now, float last_reference, float *tracked)
{
    tracked[SP_ANN_RATIO] = now->ratio;
    tracked[SP_ANN_PRESSURE] = now->measurement->pressure_bar;
    tracked[SP_ANN_PUMP_SPEED] = now->measurement->pump_rpm;
    for (int i = 0; i < SP_MANIPULATED; i++) {
        tracked[SP_ANN_LAST + i] = now->last[i] - (parameters->reference_share * last_reference);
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
    track(now, now->reference, ann->tracked);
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

/* Then the net cannot move the command while there is no error and nothing changes, nor turn noise into an offset. */
static void keep_the_odd_part(float *features, float *answer)
{
    float mirrored[SP_MANIPULATED];

    features[ERROR] = -features[ERROR];
    features[RECENT_CHANGE] = -features[RECENT_CHANGE];
    for (int i = CHANGES; i < BOUNDS; i++) {
        features[i] = -features[i];
    }
    sp_ann_net_eval(features, mirrored);
    for (int i = 0; i < SP_MANIPULATED; i++) {
        answer[i] -= parameters->mirror_share * (answer[i] + mirrored[i]);
    }
}

static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    sp_ann_memory *ann = memory;
    const float error = now->reference - now->ratio;
    float features[SP_ANN_NET_INPUTS];
    const float followed_change = parameters->reference_share * (now->reference - ann->reference);
    float followed[SP_MANIPULATED];

    sp_law_follow(now, followed_change, followed);
    track(now, ann->reference, &features[TRACKED]);
    follow_reference(ann, now->reference);
    features[ERROR] = within(error + ann->integral - shortfall(ann, now->ratio), parameters->error_limit);
    features[RECENT_CHANGE] = within(ann->recent_change, parameters->error_limit);
    for (int i = 0; i < SP_ANN_TRACKED; i++) {
        features[CHANGES + i] = features[TRACKED + i] - ann->tracked[i];
        ann->tracked[i] = features[TRACKED + i];
    }
    features[CHANGES + SP_ANN_RATIO] -= followed_change; /* or it would resist a reference that it follows */
    sp_variant_bound_features(now, followed, &features[BOUNDS]);

    sp_ann_net_eval(features, decision->wanted);
    if (parameters->mirror_share > 0.0f) {
        keep_the_odd_part(features, decision->wanted);
    }
    if (parameters->excess_gain > 0.0f) {
        decision->wanted[0] += parameters->excess_gain * (error - within(error, parameters->error_limit));
    }
    for (int i = 0; i < SP_MANIPULATED; i++) {
        decision->wanted[i] += sp_variant_origin(followed[i]);
    }
    integrate(ann, error, sp_allocation_anti_windup(decision->wanted, now, error));
    decision->integral = ann->integral;
    decision->status = within_training_range(now) ? SP_LAW_OK : SP_LAW_OUTSIDE_TRAINING;
}

const sp_law sp_ann_law = {start, step, true, NULL};
