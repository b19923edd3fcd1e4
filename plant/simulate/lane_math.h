/* The functions of the plants' equations, on vectors of floats. A truth is 1 or 0, as in CasADi. */
#include <stdint.h>

typedef float real __attribute__((ext_vector_type(LANES)));
typedef int32_t bits __attribute__((ext_vector_type(LANES)));

#define LN_2 0.693147181f
#define ONE_BITS 0x3f800000
#define FRACTION_BITS 23

/* A comparison sets all bits of the lanes in which it holds. */
static inline real where(bits holds, real value, real otherwise)
{
    return (real)((holds & (bits)value) | (~holds & (bits)otherwise));
}

static inline real truth(bits holds)
{
    return (real)(holds & ONE_BITS);
}

static inline real lane_min(real a, real b)
{
    return where(a < b, a, b);
}

static inline real lane_max(real a, real b)
{
    return where(a > b, a, b);
}

/* 2^n · exp(r), with r within ±ln(2)/2 and its series to the sixth power. */
static inline real lane_exp(real x)
{
    const real limited = lane_min(lane_max(x, -80.0f), 80.0f);
    const bits n = __builtin_convertvector((limited * (1.0f / LN_2)) + 127.5f, bits);
    const real r = limited - (__builtin_convertvector(n - 127, real) * LN_2);
    const real tail = (1.0f / 6.0f) + (r * ((1.0f / 24.0f) + (r * ((1.0f / 120.0f) + (r * (1.0f / 720.0f))))));

    return (real)(n << FRACTION_BITS) * (1.0f + (r * (1.0f + (r * (0.5f + (r * tail))))));
}

/* n·ln(2) + ln(m), with m within a factor of √2 of 1, and ln(m) = 2·atanh((m − 1)/(m + 1)). */
static inline real lane_log(real x)
{
    const bits n = ((bits)(x * 1.41421356f) - ONE_BITS) >> FRACTION_BITS;
    const real m = (real)((bits)x - (n * (1 << FRACTION_BITS)));
    const real s = (m - 1.0f) / (m + 1.0f);
    const real q = s * s;

    return (__builtin_convertvector(n, real) * LN_2) +
           (s * (2.0f + (q * ((2.0f / 3.0f) + (q * ((2.0f / 5.0f) + (q * (2.0f / 7.0f))))))));
}

/* Near zero its series, since a held brake works there. */
static inline real lane_tanh(real x)
{
    const real q = x * x;
    const real series = x * (1.0f + (q * ((-1.0f / 3.0f) + (q * (2.0f / 15.0f)))));

    return where(q < 0.01f, series, 1.0f - (2.0f / (lane_exp(x + x) + 1.0f)));
}
