#include "sp_pressure_estimator.h"

#if !SP_PRESSURE_SENSOR
#define STATES SP_ESTIMATOR_STATES

static const sp_model_parameters *const model = &sp_model_data;
static const sp_estimator_parameters *const parameters = &sp_estimator_data;

static float dot(const float *one, const float *other)
{
    float sum = 0.0f;

    for (uint32_t i = 0u; i < STATES; i++) {
        sum += one[i] * other[i];
    }
    return sum;
}

void sp_pressure_estimator_start(sp_pressure_estimator *estimator, float pressure)
{
    *estimator = (sp_pressure_estimator){.estimate = {pressure}};
    estimator->estimate[SP_PUMP_WEAR] = 2.0f * parameters->wear_spread;
    estimator->covariance[SP_VALVE_OFFSET][SP_VALVE_OFFSET] = sp_squared(parameters->offset_spread);
    estimator->covariance[SP_VALVE_GAIN][SP_VALVE_GAIN] = sp_squared(parameters->gain_spread);
    estimator->covariance[SP_PUMP_WEAR][SP_PUMP_WEAR] = sp_squared(parameters->wear_spread);
    estimator->covariance[SP_WORKING_TORQUE][SP_WORKING_TORQUE] = sp_squared(SP_LOADED);
}

/* Replaces a share of what is known of a state by its mean of 0, with this standard deviation. */
static void forget(sp_pressure_estimator *estimator, uint32_t state, float share, float spread)
{
    const float kept = 1.0f - share;

    estimator->estimate[state] *= kept;
    for (uint32_t i = 0u; i < STATES; i++) {
        estimator->covariance[state][i] *= kept;
        estimator->covariance[i][state] *= kept;
    }
    estimator->covariance[state][state] += sp_squared(spread) * (1.0f - sp_squared(kept));
}

static void predict(sp_pressure_estimator *estimator, const sp_estimator_sample *sample,
                    const sp_engine_observer *engine)
{
    /* Standing wheels may be blocked, and the pressure then follows the stroke instead of the load. */
    const float standing = sp_share(2.0f - (sp_abs(sample->speed) / model->creep_speed));
    const float by_load = parameters->load_drift * model->weight / sample->motor;
    const float moved = sp_abs(sample->stroked);

    sp_filter(&estimator->stroke_rate, moved / SP_SAMPLE_TIME_S, sp_lag_gain(parameters->stroking_s));
    forget(estimator, SP_ESTIMATED_PRESSURE, sp_lag_gain(parameters->pressure_s), 0.0f);
    forget(estimator, SP_VALVE_OFFSET, moved / (moved + parameters->offset_travel), parameters->offset_spread);
    forget(estimator, SP_GOVERNOR_DRIFT, engine->saturated ? (SP_SAMPLE_TIME_S * model->reset_per_s) : 0.0f, 0.0f);
    estimator->covariance[SP_ESTIMATED_PRESSURE][SP_ESTIMATED_PRESSURE] +=
        SP_SAMPLE_TIME_S * (sp_squared(by_load) + (standing * sp_squared(parameters->standing_drift)));
    estimator->covariance[SP_VALVE_GAIN][SP_VALVE_GAIN] += SP_SAMPLE_TIME_S * sp_squared(parameters->gain_drift);
    /* The governor's sum goes wrong by the reading's delay while the set-point moves, and by the error of its gain. */
    if (model->reset_per_s > 0.0f) {
        estimator->covariance[SP_GOVERNOR_DRIFT][SP_GOVERNOR_DRIFT] +=
            SP_SAMPLE_TIME_S * ((sp_squared(parameters->glide_drift) * sp_abs(engine->set_rate)) +
                                (sp_squared(parameters->reset_drift) * sp_abs(engine->held_rate)));
    }
}

/* `slopes` are the reading's by each state. What would take the pressure beyond its limit is the relief valve's or the
 * cut-off's doing, and teaches nothing. */
static void correct(sp_pressure_estimator *estimator, const float *slopes, float innovation, float variance)
{
    float shared[STATES];

    for (uint32_t i = 0u; i < STATES; i++) {
        shared[i] = dot(estimator->covariance[i], slopes);
    }
    const float per_variance = 1.0f / (dot(shared, slopes) + (variance / SP_SAMPLE_TIME_S));
    const float change = shared[SP_ESTIMATED_PRESSURE] * per_variance * innovation;
    const float room = sp_max(1.0f - (sp_direction(change) * estimator->estimate[SP_ESTIMATED_PRESSURE]), 0.0f);
    const float taken = (sp_abs(change) > room) ? (innovation * room / sp_abs(change)) : innovation;

    for (uint32_t i = 0u; i < STATES; i++) {
        estimator->estimate[i] += shared[i] * per_variance * taken;
        for (uint32_t j = 0u; j < STATES; j++) {
            estimator->covariance[i][j] -= (shared[i] * shared[j]) * per_variance;
        }
    }
}

/* While the swash plates move, their lag is in doubt: the more so in cold oil. */
static void correct_by_flow(sp_pressure_estimator *estimator, const sp_estimator_sample *sample, float engine)
{
    const float *estimate = estimator->estimate;
    const float pressure = estimate[SP_ESTIMATED_PRESSURE];
    const float way = sp_direction(sample->pump);
    const float pumped = sample->pump * engine * (1.0f - (model->speed_droop * sp_share(1.0f - engine)));
    const float per_size = 1.0f / (sp_abs(pressure) + parameters->turning_pressure);
    const float side = pressure * per_size; /* the pressure's sign, smoothed */
    /* A force-controlled pump loses stroke only while it drives, and no more than it has. */
    const float droop = sp_min(model->load_droop * engine * 0.5f * (1.0f + (way * side)), sp_abs(pumped) * per_size);
    const float leakage = sample->leakage + droop + (parameters->pushback * sp_abs(pumped));
    float slopes[STATES] = {0.0f};

    slopes[SP_ESTIMATED_PRESSURE] = -leakage;
    slopes[SP_VALVE_OFFSET] = engine * sp_clamp(sample->pump / model->valve_error, -1.0f, 1.0f);
    slopes[SP_VALVE_GAIN] = pumped;
    slopes[SP_PUMP_WEAR] = -sp_abs(pumped) * side;
    const float innovation = (sample->motor * sample->speed) - (pumped + dot(slopes, estimate));
    const float by_lag = parameters->lag_noise * sample->slowdown * estimator->stroke_rate * engine;

    slopes[SP_ESTIMATED_PRESSURE] -= estimate[SP_PUMP_WEAR] * sp_abs(pumped) * parameters->turning_pressure *
                                     sp_squared(per_size);
    correct(estimator, slopes, innovation, sp_squared(parameters->flow_noise) + sp_squared(by_lag));
}

/* The stroke is taken from the motor's flow, which has no valve error. The working hydraulics change in steps, so a
 * torque that does not fit raises the doubt about them. */
static void correct_by_torque(sp_pressure_estimator *estimator, const sp_estimator_sample *sample,
                              const sp_engine_observer *engine)
{
    const float flow = (sample->motor * sample->speed) + (sample->leakage * estimator->estimate[SP_ESTIMATED_PRESSURE]);
    const float stroke = sp_clamp(flow / engine->speed, sp_min(sample->pump, 0.0f), sp_max(sample->pump, 0.0f));
    float slopes[STATES] = {0.0f};

    slopes[SP_ESTIMATED_PRESSURE] = model->pump_torque * stroke;
    slopes[SP_WORKING_TORQUE] = 1.0f;
    slopes[SP_GOVERNOR_DRIFT] = 1.0f;
    const float innovation = engine->load - dot(slopes, estimator->estimate);

    estimator->covariance[SP_WORKING_TORQUE][SP_WORKING_TORQUE] += SP_SAMPLE_TIME_S *
                                                                   sp_squared(parameters->working_drift * innovation);
    correct(estimator, slopes, innovation,
            sp_squared(parameters->torque_noise) + sp_squared(parameters->inertia_noise * engine->rate));
}

void sp_pressure_estimator_step(sp_pressure_estimator *estimator, const sp_estimator_sample *sample,
                                sp_engine_observer *engine)
{
    float *estimate = estimator->estimate;

    predict(estimator, sample, engine);
    if (sample->speed_seen) {
        correct_by_flow(estimator, sample, engine->speed);
    }
    if (sample->engine_seen) {
        correct_by_torque(estimator, sample, engine);
    }
    estimate[SP_PUMP_WEAR] = sp_clamp(estimate[SP_PUMP_WEAR], 0.0f, SP_WEAR_SHARE);
    estimate[SP_WORKING_TORQUE] = sp_share(estimate[SP_WORKING_TORQUE]);
    sp_engine_observer_correct(engine, estimate[SP_GOVERNOR_DRIFT]);
    estimate[SP_GOVERNOR_DRIFT] = 0.0f;
}
#endif
