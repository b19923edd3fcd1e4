#include "sp_prediction.h"

#include "sp_model.h"

#define MOVES ((uint32_t)SP_QP_VARIABLES)

static const sp_model_parameters *const model = &sp_model_data;

void sp_prediction_start(sp_prediction *prediction, const sp_operating_point *point)
{
    const float acceleration = (1.0f - point->blocked) * (point->force - point->resistance) / model->vehicle_time_s;

    *prediction = (sp_prediction){.nominal_rate = sp_clamp(acceleration, -model->deceleration, model->acceleration) /
                                                  point->engine,
                                  .unit_rate = model->acceleration / point->engine,
                                  .gearing = point->gearing,
                                  .ratio = {.value = point->ratio},
                                  .plate_ratio = {.value = point->plate_ratio},
                                  .force = {.value = point->force},
                                  .speed = {.value = point->speed},
                                  .engine = {.value = point->engine}};
}

/* A command is held for a sample, and so is half a sample ahead of the ramp that stands for it here. */
static void move_swash_plates(sp_prediction *prediction, const sp_operating_point *point, float step_s, uint32_t move)
{
    const float gain = step_s / (sp_max(point->lag_s - (0.5f * SP_SAMPLE_TIME_S), 0.0f) + (0.5f * step_s));
    sp_predicted *ratio = &prediction->ratio;
    sp_predicted *plate = &prediction->plate_ratio;

    plate->value += gain * ((ratio->value + (0.5f * step_s * prediction->nominal_rate)) - plate->value);
    ratio->value += step_s * prediction->nominal_rate;
    for (uint32_t j = 0u; j < MOVES; j++) {
        plate->per_move[j] += gain * (ratio->per_move[j] - plate->per_move[j]);
    }
    plate->per_move[move] += gain * 0.5f * step_s * prediction->unit_rate;
    ratio->per_move[move] += step_s * prediction->unit_rate;
    prediction->gearing = sp_max(point->gearing + sp_max(plate->value, 1.0f) - sp_max(point->plate_ratio, 1.0f), 1.0f);
}

/* Oil and vehicle together, by the implicit midpoint rule. Blocked wheels keep their speed. */
static void move_vehicle(sp_prediction *prediction, const sp_operating_point *point, const sp_mpc_parameters *design,
                         const sp_predicted *plate_before)
{
    const float softness = prediction->gearing * prediction->gearing;
    const float stiffness = 2.0f * softness * sp_observer_data.compliance * model->oil_time_s / design->step_s;
    const float yielding = 0.5f * design->step_s * (1.0f - point->blocked) / model->vehicle_time_s;
    const float per_speed = 1.0f / (stiffness + (softness * point->leakage) + yielding);
    const float plate = 0.5f * (plate_before->value + prediction->plate_ratio.value);
    const float engine = prediction->engine.value;
    sp_predicted *force = &prediction->force;
    sp_predicted *speed = &prediction->speed;
    const float slip = ((plate * engine) + point->speed_error) - speed->value;

    prediction->mean_force.value = per_speed * ((stiffness * force->value) + slip + (yielding * point->resistance));
    prediction->mean_speed.value = speed->value + (yielding * (prediction->mean_force.value - point->resistance));
    force->value = (2.0f * prediction->mean_force.value) - force->value;
    speed->value = (2.0f * prediction->mean_speed.value) - speed->value;
    for (uint32_t j = 0u; j < MOVES; j++) {
        const float more_plate = 0.5f * (plate_before->per_move[j] + prediction->plate_ratio.per_move[j]);
        const float more_slip = ((more_plate * engine) + (plate * prediction->engine.per_move[j])) - speed->per_move[j];
        const float more_force = per_speed * ((stiffness * force->per_move[j]) + more_slip);

        prediction->mean_force.per_move[j] = more_force;
        prediction->mean_speed.per_move[j] = speed->per_move[j] + (yielding * more_force);
        force->per_move[j] = (2.0f * more_force) - force->per_move[j];
        speed->per_move[j] += 2.0f * yielding * more_force;
    }
}

/* The governor, of any droop, holds the engine's speed with as much torque as the engine can give or absorb. Its
 * saturation enters the slopes gradually, so that the law is continuous. */
static void move_engine(sp_prediction *prediction, const sp_operating_point *point, const sp_mpc_parameters *design)
{
    const float plate = prediction->plate_ratio.value;
    const float force = prediction->force.value;
    const float taken = model->pump_torque * plate * force;
    const float more_taken = taken - (model->pump_torque * point->plate_ratio * point->force);
    const float per_torque = design->step_s / model->engine_time_s;
    const float per_speed = model->engine_time_s / (design->governor_s + design->step_s);
    sp_predicted *engine = &prediction->engine;
    const float wanted = per_speed * ((point->governed_engine - (model->droop * more_taken)) - engine->value);
    const float most = point->available_torque - taken;
    const float least = -point->absorbable_torque - taken;
    const float saturated = sp_share(0.5f + (sp_max(wanted - most, least - wanted) / design->saturation_band));
    const float by_torque = -per_torque * (saturated + ((1.0f - saturated) * per_speed * model->droop));
    const float kept = 1.0f - (per_torque * (1.0f - saturated) * per_speed);

    prediction->pump_torque.value = taken;
    engine->value += per_torque * sp_clamp(wanted, least, most);
    for (uint32_t j = 0u; j < MOVES; j++) {
        const float more = model->pump_torque *
                           ((prediction->plate_ratio.per_move[j] * force) + (plate * prediction->force.per_move[j]));

        prediction->pump_torque.per_move[j] = more;
        engine->per_move[j] = (kept * engine->per_move[j]) + (by_torque * more);
    }
}

void sp_prediction_step(sp_prediction *prediction, const sp_operating_point *point, const sp_mpc_parameters *design,
                        uint32_t move)
{
    const sp_predicted plate_before = prediction->plate_ratio;

    move_swash_plates(prediction, point, design->step_s, move);
    move_vehicle(prediction, point, design, &plate_before);
    move_engine(prediction, point, design);
}
