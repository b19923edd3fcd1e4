#include "sp_ann.h"

#include "sp_ann_net.h"
#include "sp_ann_parameters.h"
#include "sp_features.h"

static const sp_ann_parameters *const design = &sp_ann_data;

static void start(void *memory, const sp_situation *now)
{
    sp_ann_memory *ann = memory;

    (void)now;
    ann->integral = 0.0f;
}

/* A larger error is a transient's or a constraint's, and then the integral fades. */
static void integrate(sp_ann_memory *ann, const sp_operating_point *point)
{
    const float error = point->way * (point->wanted_speed - point->speed);
    const float change = (sp_abs(error) < design->integral_band) ? error : -ann->integral;

    ann->integral = sp_clamp(ann->integral + (design->integral_gain * change), -design->integral_band,
                             design->integral_band);
}

/* The net is never asked about inputs beyond those that it has met. */
static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    sp_ann_memory *ann = memory;
    const sp_operating_point *point = &now->point;
    float features[SP_FEATURES];
    float met[SP_FEATURES];
    float answer;

    sp_features_of(point, features);
    for (uint32_t i = 0u; i < (uint32_t)SP_FEATURES; i++) {
        met[i] = sp_clamp(features[i], design->training_range[i].min, design->training_range[i].max);
    }
    sp_ann_net_eval(met, &answer);
    integrate(ann, point);
    decision->wanted[0] = sp_features_rate(point, features, answer) +
                          (point->way * ann->integral / (point->response_s * point->engine));
    decision->integral = ann->integral;
}

const sp_law sp_ann_law = {start, step, true};
