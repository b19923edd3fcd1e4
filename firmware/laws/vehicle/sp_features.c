#include "sp_features.h"

#define FLOOR_S 0.4f /* weighs the engine's speed against its torque, about as the MPC does */

#define OF_THE_MOTION 6u /* the first features: from the approach to the last rate */

static const sp_model_parameters *const model = &sp_model_data;

/* From -1 to 1, with a slope of 1 at zero. */
static float squashed(float value)
{
    return value / (1.0f + sp_abs(value));
}

void sp_features_of(const sp_operating_point *point, float features[SP_FEATURES])
{
    const sp_manner plain = {1.0f, 1.0f, 1.0f};
    const float per_acceleration = 1.0f / model->acceleration;
    const float per_force = per_acceleration / model->vehicle_time_s;
    const float per_gearing = 1.0f / point->gearing;
    const float softness = point->gearing * point->gearing;
    const float slip = (point->plate_ratio * point->engine) + point->speed_error - point->speed;
    const float force_rate = (slip - (softness * point->leakage * point->force)) / (softness * model->oil_time_s);
    const float taken = model->pump_torque * point->plate_ratio * point->force;
    const float spare = point->available_torque - taken;
    const float per_engine = model->engine_time_s / FLOOR_S;
    /* The speed that the engine will add, as it goes where its governor takes it. */
    const float by_engine = point->plate_ratio * (point->governed_engine - point->engine);
    const float values[SP_FEATURES] = {
        per_acceleration * sp_goal_approach(point, &plain, point->speed).acceleration,
        squashed(0.3f * per_acceleration * (point->wanted_speed - point->speed) / point->response_s),
        squashed(0.3f * per_force * (point->force - point->resistance)),
        squashed(0.03f * per_force * force_rate),
        squashed(0.3f * per_acceleration * (point->ratio - point->plate_ratio) * point->engine / point->lag_s),
        squashed(0.3f * per_acceleration * point->rate * point->engine),
        squashed(0.5f * per_acceleration * by_engine / point->response_s),
        squashed(0.5f * per_force * ((point->pressure_limit * per_gearing) - point->resistance)),
        squashed(0.3f * per_force * (per_gearing + point->resistance)),
        squashed(0.3f * per_force * point->resistance),
        squashed(point->plate_ratio),
        point->engine,
        squashed(2.0f * spare),
        squashed(2.0f * (spare + (per_engine * (point->engine - point->engine_floor)))),
        squashed(point->absorbable_torque + taken + (per_engine * (model->overspeed - point->engine))),
        squashed(per_acceleration * point->speed),
        point->blocked,
        point->lag_s,
        point->leakage};

    (void)memcpy(features, values, sizeof(values));
}

void sp_features_settle(float features[SP_FEATURES])
{
    for (uint32_t i = 0u; i < OF_THE_MOTION; i++) {
        features[i] = 0.0f;
    }
}

float sp_features_rate(const sp_operating_point *point, const float features[SP_FEATURES], float answer)
{
    return (features[0] + (answer * (1.0f + sp_abs(answer)))) * model->acceleration / point->engine;
}
