/* The data sheet's leakage, as the speed that the motor loses by it at its largest displacement. */
#ifndef SP_SLIP_H
#define SP_SLIP_H

#include "sp_parameters.h"

/* The reciprocal of the oil's viscosity, over that at the usual temperature. */
static inline float sp_slip_fluidity(float temperature_c)
{
    const sp_slip_parameters *slip = &sp_slip_data;
    const size_t last = (sizeof(slip->fluidity) / sizeof(slip->fluidity[0])) - 1u;
    const float place = sp_clamp((temperature_c - slip->coldest_c) * slip->per_k, 0.0f, (float)last);
    const size_t below = (place < (float)last) ? (size_t)place : (last - 1u);

    return slip->fluidity[below] + ((place - (float)below) * (slip->fluidity[below + 1u] - slip->fluidity[below]));
}

static inline float sp_slip_rpm_per_bar(float fluidity, float pump_rpm)
{
    return (sp_slip_data.laminar * fluidity) + (sp_slip_data.per_pump_rpm * pump_rpm);
}

#endif
