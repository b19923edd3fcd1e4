#include "sp_ann.h"

#include "sp_ann_net.h"
#include "sp_ann_parameters.h"
#include "sp_features.h"

#define MOST_ERROR 0.15f /* of the limit on acceleration: more is a constraint's doing */

static const sp_ann_parameters *const design = &sp_ann_data;

static void start(void *memory, const sp_situation *now)
{
    (void)memory;
    (void)now;
}

/* At a steady demand the MPC adds nothing to the approach, so what the net would add there is its own error. Taking that
 * off leaves no offset. An integral would do so too, but would hunt through the valve's hysteresis. */
static float steady_error(float met[SP_FEATURES], const sp_operating_point *point)
{
    const float steady = sp_share(2.0f - (sp_abs(point->wanted_speed - point->speed) / design->steady_band));
    float answer = 0.0f;

    if (steady > 0.0f) {
        sp_features_settle(met);
        sp_ann_net_eval(met, &answer);
    }
    return steady * sp_clamp(answer, -MOST_ERROR, MOST_ERROR);
}

/* The net is never asked about inputs beyond those that it has met. */
static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    const sp_operating_point *point = &now->point;
    float features[SP_FEATURES];
    float met[SP_FEATURES];
    float answer;

    (void)memory;
    sp_features_of(point, features);
    for (uint32_t i = 0u; i < (uint32_t)SP_FEATURES; i++) {
        met[i] = sp_clamp(features[i], design->training_range[i].min, design->training_range[i].max);
    }
    sp_ann_net_eval(met, &answer);
    decision->wanted[0] = sp_features_rate(point, features, answer - steady_error(met, point));
}

const sp_law sp_ann_law = {start, step, true};
