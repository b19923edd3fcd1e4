/* exp, log and tanh from arithmetic alone, within a few units in the last place.
 * Each system's own round in their own way, so a run would not be the same on all of them. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#define LN2_HIGH 0x1.62e42feep-1 /* short enough that its product with an exponent is exact */
#define LN2_LOW 0x1.a39ef35793c76p-33

/* With odd_part, the Pade approximant of order 6: exp(r) = (even + odd) / (even - odd), within ln(2)/2 of 0. */
static inline double even_part(double r)
{
    const double z = r * r;

    return (1.0 + (z * (5.0 / 44.0))) + (z * z * ((1.0 / 792.0) + (z * (1.0 / 665280.0))));
}

static inline double odd_part(double r)
{
    const double z = r * r;

    return r * (0.5 + (z * ((1.0 / 66.0) + (z * (1.0 / 15840.0)))));
}

/* Returns the power of 2 for which exp(x) = power * exp(r), with r as small as can be. */
static inline double reduce(double x, double *r)
{
    const int biased = (int)((x * (1.0 / (LN2_HIGH + LN2_LOW))) + 1023.5);
    const double twos = (double)(biased - 1023);
    const uint64_t bits = (uint64_t)biased << 52;
    double power;

    *r = (x - (twos * LN2_HIGH)) - (twos * LN2_LOW);
    memcpy(&power, &bits, sizeof power);
    return power;
}

static inline double portable_exp(double x)
{
    if (!(fabs(x) < 708.0)) {
        return (x < 0.0) ? 0.0 : (x * HUGE_VAL); /* NaN stays NaN */
    }
    double r;
    const double power = reduce(x, &r);

    return power * (1.0 + (2.0 * odd_part(r) / (even_part(r) - odd_part(r))));
}

/* x is 2^n m, with m within a factor of sqrt(2) of 1, and ln(m) = 2 atanh((m - 1) / (m + 1)). */
static inline double portable_log(double x)
{
    if (!((x > 1e-300) && (x < 1e300))) {
        return log(x);
    }
    const double scaled = x * 1.4142135623730951;
    uint64_t bits;
    double power;

    memcpy(&bits, &scaled, sizeof bits);
    bits &= (uint64_t)0x7FFu << 52;
    memcpy(&power, &bits, sizeof power);
    const double twos = (double)((int)(bits >> 52) - 1023);
    const double s = (x - power) / (x + power);
    const double z = s * s;
    const double w = z * z;
    const double from_third = (1.0 / 3.0) +
                              (w * ((1.0 / 7.0) + (w * ((1.0 / 11.0) + (w * ((1.0 / 15.0) + (w / 19.0)))))));
    const double from_fifth = (1.0 / 5.0) +
                              (w * ((1.0 / 9.0) + (w * ((1.0 / 13.0) + (w * ((1.0 / 17.0) + (w / 21.0)))))));

    return (twos * LN2_HIGH) + ((2.0 * s) + ((2.0 * s * ((z * from_third) + (w * from_fifth))) + (twos * LN2_LOW)));
}

static inline double portable_tanh(double x)
{
    if (!(fabs(x) < 20.0)) {
        return isnan(x) ? x : copysign(1.0, x);
    }
    double r;
    const double power = reduce(2.0 * x, &r);
    const double less = power - 1.0;
    const double more = power + 1.0;

    return ((less * even_part(r)) + (more * odd_part(r))) / ((more * even_part(r)) + (less * odd_part(r)));
}

#define exp portable_exp
#define log portable_log
#define tanh portable_tanh
