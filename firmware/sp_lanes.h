/* Four floats at a time: on NEON where there is one, and elsewhere in plain C that gives the same bits.
 * The plain C needs -ffp-contract=off, since NEON rounds a product before it adds it. */
#ifndef SP_LANES_H
#define SP_LANES_H

/* Only 32-bit NEON: AArch64 keeps subnormals, so it takes the plain C. */
#if defined(__ARM_NEON) && !defined(__aarch64__)

#include <arm_neon.h>

typedef float32x4_t sp_lanes;

#define sp_lanes_load vld1q_f32
#define sp_lanes_store vst1q_f32
#define sp_lanes_all vdupq_n_f32
#define sp_lanes_multiply vmulq_f32
#define sp_lanes_add_product vmlaq_f32
#define sp_lanes_min vminq_f32
#define sp_lanes_max vmaxq_f32
#define sp_lanes_reciprocal_estimate vrecpeq_f32
#define sp_lanes_reciprocal_step vrecpsq_f32

#else

#include <float.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    float lane[4];
} sp_lanes;

#define SP_EACH_LANE(expression)                                                                                       \
    sp_lanes result;                                                                                                   \
    for (int i = 0; i < 4; i++) {                                                                                      \
        result.lane[i] = (expression);                                                                                 \
    }                                                                                                                  \
    return result

/* NEON reads and writes subnormal numbers as zero, with their sign. */
static inline float sp_flushed(float x)
{
    uint32_t bits;

    memcpy(&bits, &x, sizeof bits);
    bits &= ((bits & 0x7F800000u) == 0u) ? 0x80000000u : 0xFFFFFFFFu;
    memcpy(&x, &bits, sizeof bits);
    return x;
}

/* VRECPE's eight bits, after the Arm Architecture Reference Manual. Only for x from 2^-126 to 2^126. */
static inline float sp_reciprocal_estimate(float x)
{
    uint32_t bits;

    memcpy(&bits, &x, sizeof bits);
    const uint32_t scaled = 256u | ((bits >> 15) & 0xFFu);
    const uint32_t estimate = (((1u << 19) / ((2u * scaled) + 1u)) + 1u) / 2u;
    bits = ((253u - (bits >> 23)) << 23) | ((estimate & 0xFFu) << 15);
    memcpy(&x, &bits, sizeof bits);
    return x;
}

static inline sp_lanes sp_lanes_load(const float *from)
{
    SP_EACH_LANE(sp_flushed(from[i]));
}

static inline void sp_lanes_store(float *to, sp_lanes a)
{
    memcpy(to, a.lane, sizeof a.lane);
}

static inline sp_lanes sp_lanes_all(float value)
{
    SP_EACH_LANE(sp_flushed(value));
}

static inline sp_lanes sp_lanes_multiply(sp_lanes a, sp_lanes b)
{
    SP_EACH_LANE(sp_flushed(a.lane[i] * b.lane[i]));
}

static inline sp_lanes sp_lanes_add_product(sp_lanes sum, sp_lanes a, sp_lanes b)
{
    SP_EACH_LANE(sp_flushed(sum.lane[i] + sp_flushed(a.lane[i] * b.lane[i])));
}

/* As on NEON, a NaN in `a` comes through. */
static inline sp_lanes sp_lanes_min(sp_lanes a, sp_lanes limit)
{
    SP_EACH_LANE((a.lane[i] > limit.lane[i]) ? limit.lane[i] : a.lane[i]);
}

static inline sp_lanes sp_lanes_max(sp_lanes a, sp_lanes limit)
{
    SP_EACH_LANE((a.lane[i] < limit.lane[i]) ? limit.lane[i] : a.lane[i]);
}

static inline sp_lanes sp_lanes_reciprocal_estimate(sp_lanes a)
{
    SP_EACH_LANE(sp_reciprocal_estimate(a.lane[i]));
}

static inline sp_lanes sp_lanes_reciprocal_step(sp_lanes a, sp_lanes estimate)
{
    SP_EACH_LANE(2.0f - (a.lane[i] * estimate.lane[i]));
}

#endif
#endif
