#include <stddef.h>

#include "sp_controllers.h"
#include "sp_estimates.h"

const uint32_t sp_trial_settings_offset = offsetof(sp_trial, memory.settings);

/* No law may depend on the surrogates, so a trial has none. */
float sp_estimate_efficiency_pct(const sp_duty_point *point)
{
    (void)point;
    return 70.0f;
}

float sp_estimate_leakage_l_min(const sp_duty_point *point)
{
    (void)point;
    return 0.0f;
}

/* Lambert's continued fraction. */
static float tanh_of(float value)
{
    const float x = sp_clamp(value, -4.97f, 4.97f);
    const float y = x * x;

    return x * (135135.0f + (y * (17325.0f + (y * (378.0f + y))))) /
           (135135.0f + (y * (62370.0f + (y * (3150.0f + (y * 28.0f))))));
}

static float net_answer(const sp_trial_settings *trial, const float *features)
{
    const float *weights = trial->net;
    float values[SP_TRIAL_MOST_UNITS];
    float sums[SP_TRIAL_MOST_UNITS];
    uint32_t inputs = SP_FEATURES;

    (void)memcpy(values, features, inputs * sizeof(float));
    for (const uint32_t *units = trial->widths;; units++) {
        (void)memcpy(sums, &weights[inputs * *units], *units * sizeof(float));
        for (uint32_t input = 0u; input < inputs; input++) {
            for (uint32_t unit = 0u; unit < *units; unit++) {
                sums[unit] += weights[(input * *units) + unit] * values[input];
            }
        }
        if (units[1] == 0u) {
            return sums[0];
        }
        for (uint32_t unit = 0u; unit < *units; unit++) {
            values[unit] = tanh_of(sums[unit]);
        }
        weights += (inputs + 1u) * *units;
        inputs = *units;
    }
}

static void start(void *memory, const sp_situation *now)
{
    sp_trial_memory *trial = memory;

    sp_pi_take_over(&trial->pi, &now->point);
}

static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    sp_trial_memory *own = memory;
    sp_trial_settings *trial = &own->settings;
    const sp_operating_point *point = &now->point;
    const float unit_rate = sp_model_data.acceleration / point->engine;
    float features[SP_FEATURES];
    float rate = 0.0f;

    if ((trial->law == SP_TRIAL_MPC) || (trial->lessons != NULL)) {
        rate = sp_mpc_rate(&trial->mpc, point, &decision->solver_iterations);
    }
    if ((trial->law == SP_TRIAL_NET) || (trial->lessons != NULL)) {
        sp_features_of(point, features);
    }
    if (trial->lessons != NULL) {
        float *lesson = &trial->lessons[trial->samples * (SP_FEATURES + 1u)];

        (void)memcpy(lesson, features, sizeof(features));
        lesson[SP_FEATURES] = rate / unit_rate;
    }
    if (trial->law == SP_TRIAL_NET) {
        rate = sp_features_rate(point, features, net_answer(trial, features));
    }
    if (trial->law == SP_TRIAL_PI) {
        rate = sp_pi_rate(&own->pi, &trial->pi, &trial->gains, point);
    }
    decision->wanted[0] = rate + ((trial->dither != NULL) ? (unit_rate * trial->dither[trial->samples]) : 0.0f);
    trial->samples++;
}

const sp_law sp_trial_law = {start, step, true};
