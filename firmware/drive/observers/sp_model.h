/* The one model of a vehicle, per unit. Its coefficients are from the data sheet. See docs/design/drive-controller.md.
 *
 *   oil_time_s     * d pressure/dt = pump * engine - motor * speed - leakage * pressure + flow_error
 *   vehicle_time_s * d speed/dt    = motor * pressure - friction - load
 *   engine_time_s  * d engine/dt   = torque - pump_torque * pump * pressure - pump_drag - other_torque
 *
 * 1 is the relief pressure, rated engine speed, peak torque, the largest displacement of either unit, and the speed and
 * force that those give. The ratio is pump / motor, so that a lossless transmission drives at ratio * engine.
 */
#ifndef SP_MODEL_H
#define SP_MODEL_H

#include <stddef.h>

#include "sp_parameters.h"

#define SP_RELIEVING 0.95f     /* from this reading up, the relief valve may be open: the sensor has an offset */
#define SP_FREE_PRESSURE 0.03f /* about that offset */
#define SP_LOADED 0.1f         /* well beyond it */
#define SP_WEAR_SHARE 0.15f    /* makes up for a pump that has lost a tenth of its flow, behind a weak valve */

static inline float sp_direction(float value)
{
    return (value < 0.0f) ? -1.0f : 1.0f;
}

static inline float sp_squared(float value)
{
    return value * value;
}

static inline float sp_share(float value)
{
    return sp_clamp(value, 0.0f, 1.0f);
}

/* From 0 to 1. Between driving and braking, backlash and a worn pump let the vehicle roll free over a band of the ratio. */
static inline float sp_unloaded(float pressure)
{
    return sp_share(2.0f - (sp_abs(pressure) / SP_FREE_PRESSURE));
}

static inline float sp_between(const sp_range *range, float share)
{
    return range->min + (share * (range->max - range->min));
}

/* The share of its way that a first-order lag covers in a sample. */
static inline float sp_lag_gain(float time_s)
{
    return SP_SAMPLE_TIME_S / (time_s + SP_SAMPLE_TIME_S);
}

/* The motor's largest displacement over the one that it has at this ratio of cm3/rev. */
static inline float sp_motor_gearing(float displacement_ratio)
{
#if SP_TWO_POSITION_MOTOR /* It may be at its smallest, unless the ratio is far below any at which it shifts. */
    return sp_clamp(3.0f * sp_model_data.top_ratio * sp_abs(displacement_ratio) * sp_model_data.per_knee, 1.0f,
                    sp_model_data.top_ratio);
#else
    return sp_max(sp_abs(displacement_ratio) * sp_model_data.per_knee, 1.0f);
#endif
}

static inline float sp_model_leakage(float fluidity, float engine, float speed)
{
    return (sp_model_data.laminar_leakage * fluidity) + (sp_model_data.port_leakage * (engine + sp_abs(speed)));
}

/* Of engine and vehicle together, which stiff oil couples; in the unit of engine_time_s. */
static inline float sp_model_inertia(float ratio)
{
    return sp_model_data.engine_time_s + (sp_model_data.pump_torque * sp_model_data.vehicle_time_s * ratio * ratio);
}

/* With full boost. It falls to nothing at the stall. */
static inline float sp_model_full_load(float engine)
{
    const size_t points = sizeof(sp_model_data.full_load) / sizeof(sp_model_data.full_load[0]);
    const float place = (engine - sp_model_data.idle) * sp_model_data.per_curve_step;
    float torque = sp_model_data.full_load[0] *
                   sp_share((engine - sp_model_data.stall) / (sp_model_data.idle - sp_model_data.stall));

    for (size_t i = 1u; i < points; i++) {
        torque += (sp_model_data.full_load[i] - sp_model_data.full_load[i - 1u]) * sp_share((place + 1.0f) - (float)i);
    }
    return torque;
}

/* With the fuel cut. */
static inline float sp_model_engine_braking(float engine)
{
    return sp_between(&sp_model_data.engine_braking, engine);
}

/* The factor by which cold oil slows the swash plates. */
static inline float sp_model_slowdown(float temperature_c)
{
    return sp_clamp(1.0f + (sp_model_data.slowdown_per_k * (sp_model_data.warm_c - temperature_c)), 1.0f,
                    sp_model_data.most_slowdown);
}

#endif
