#include "sp_dense.h"

#include "sp_lanes.h"

static inline sp_lanes horner(sp_lanes x, sp_lanes higher_terms, float constant)
{
    return sp_lanes_add_product(sp_lanes_all(constant), higher_terms, x);
}

/* A minimax rational function, within 1e-6 of tanh. A library's tanhf would differ between host and target. */
static inline sp_lanes rational_tanh(sp_lanes unbounded)
{
    const sp_lanes x = sp_lanes_max(sp_lanes_min(unbounded, sp_lanes_all(7.6f)), sp_lanes_all(-7.6f));
    const sp_lanes square = sp_lanes_multiply(x, x);
    sp_lanes numerator = horner(square, sp_lanes_all(-6.514094e-09f), 7.3544825e-06f);
    sp_lanes denominator = horner(square, sp_lanes_all(0.00019991887f), 0.02295029f);

    numerator = horner(square, horner(square, horner(square, numerator, 0.002720408f), 0.12735103f), 0.9999994f);
    denominator = horner(square, horner(square, denominator, 0.46068206f), 1.0f);

    /* NEON has no division. Each Newton step doubles the estimate's eight bits. */
    sp_lanes reciprocal = sp_lanes_reciprocal_estimate(denominator);
    reciprocal = sp_lanes_multiply(reciprocal, sp_lanes_reciprocal_step(denominator, reciprocal));
    reciprocal = sp_lanes_multiply(reciprocal, sp_lanes_reciprocal_step(denominator, reciprocal));
    return sp_lanes_multiply(sp_lanes_multiply(x, numerator), reciprocal);
}

static inline sp_lanes weighted_sum(const float *weights, int inputs, int group, const float *x)
{
    const float *own = &weights[4 * (inputs + 1) * group];
    sp_lanes sum = sp_lanes_load(own);

    for (int i = 0; i < inputs; i++) {
        sum = sp_lanes_add_product(sum, sp_lanes_load(&own[4 * (i + 1)]), sp_lanes_all(x[i]));
    }
    return sum;
}

void sp_dense_linear(const float *weights, int inputs, int groups, const float *x, float *y)
{
    for (int group = 0; group < groups; group++) {
        sp_lanes_store(&y[4 * group], weighted_sum(weights, inputs, group, x));
    }
}

void sp_dense_tanh(const float *weights, int inputs, int groups, const float *x, float *y)
{
    for (int group = 0; group < groups; group++) {
        sp_lanes_store(&y[4 * group], rational_tanh(weighted_sum(weights, inputs, group, x)));
    }
}
