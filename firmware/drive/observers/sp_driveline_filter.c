#include "sp_driveline_filter.h"

#define STATES SP_DRIVELINE_STATES
#define BACKLASH_DOUBT 0.7f /* an unloaded motor runs in its backlash, so its speed tells less of the load */

static const sp_model_parameters *const model = &sp_model_data;
static const sp_observer_parameters *const parameters = &sp_observer_data;

static float dot(const float *one, const float *other)
{
    return ((one[0] * other[0]) + (one[1] * other[1])) + ((one[2] * other[2]) + (one[3] * other[3]));
}

void sp_driveline_filter_start(sp_driveline_filter *filter, const sp_driveline_sample *sample)
{
    const float swallowed = (sample->motor * sample->speed) + (sample->leakage * sample->pressure);

    *filter = (sp_driveline_filter){.estimate = {sample->pressure, sample->speed,
                                                 (sample->motor * sample->pressure) - sample->friction,
                                                 swallowed - sample->pump_flow}};
}

/* Load and flow error stay as they are, so only the first two rows and columns change. */
static void propagate(sp_driveline_filter *filter, const float *of_pressure, const float *of_speed)
{
    float with_pressure[STATES];
    float with_speed[STATES];

    for (uint32_t i = 0u; i < STATES; i++) {
        with_pressure[i] = dot(of_pressure, filter->covariance[i]);
        with_speed[i] = dot(of_speed, filter->covariance[i]);
    }
    for (uint32_t i = SP_LOAD; i < STATES; i++) {
        filter->covariance[SP_PRESSURE][i] = with_pressure[i];
        filter->covariance[i][SP_PRESSURE] = with_pressure[i];
        filter->covariance[SP_SPEED][i] = with_speed[i];
        filter->covariance[i][SP_SPEED] = with_speed[i];
    }
    filter->covariance[SP_PRESSURE][SP_PRESSURE] = dot(of_pressure, with_pressure);
    filter->covariance[SP_SPEED][SP_SPEED] = dot(of_speed, with_speed);
    filter->covariance[SP_PRESSURE][SP_SPEED] = dot(of_speed, with_pressure);
    filter->covariance[SP_SPEED][SP_PRESSURE] = filter->covariance[SP_PRESSURE][SP_SPEED];
}

/* By the implicit midpoint rule, which is stable however stiff the oil is. An open relief valve takes any excess flow,
 * so the pressure then tells nothing of the flow error. That is kept to what the valve and wear explain. */
static void predict(sp_driveline_filter *filter, const sp_driveline_sample *sample)
{
    float *estimate = filter->estimate;
    const float stiffness = 2.0f * parameters->compliance * model->oil_time_s / SP_SAMPLE_TIME_S;
    const float per_force = SP_SAMPLE_TIME_S / model->vehicle_time_s;
    const float yielding = 0.5f * per_force * sample->motor;
    const float per_flow = 1.0f / (stiffness + sample->leakage + (yielding * sample->motor));
    const float balance[STATES] = {stiffness, -sample->motor, yielding, 1.0f};
    const float held = per_flow * (dot(balance, estimate) + sample->pump_flow + (yielding * sample->friction));
    const float unrelieved = (2.0f * held) - estimate[SP_PRESSURE];
    const float relief = sample->pressure_seen ? sp_abs(sample->pressure) : 1.0f;
    const bool relieving = (relief > SP_RELIEVING) && (sp_abs(unrelieved) > relief);
    const float pressure = relieving ? sp_clamp(unrelieved, -relief, relief) : unrelieved;
    const float mean_pressure = 0.5f * (estimate[SP_PRESSURE] + pressure);
    float of_pressure[STATES];
    float of_speed[STATES];

    for (uint32_t i = 0u; i < STATES; i++) {
        of_pressure[i] = relieving ? 0.0f : (2.0f * per_flow * balance[i]);
        of_speed[i] = yielding * of_pressure[i];
    }
    of_pressure[SP_PRESSURE] -= relieving ? 0.0f : 1.0f;
    of_speed[SP_SPEED] += 1.0f;
    of_speed[SP_LOAD] -= per_force;
    estimate[SP_PRESSURE] = pressure;
    if (relieving) {
        const float way = sp_direction(pressure);
        const float most_lost = model->valve_error + (SP_WEAR_SHARE * sp_abs(sample->pump_flow));

        estimate[SP_FLOW_ERROR] = way * sp_max(way * estimate[SP_FLOW_ERROR], -most_lost);
    }
    estimate[SP_SPEED] += per_force * ((sample->motor * mean_pressure) - sample->friction - estimate[SP_LOAD]);
    propagate(filter, of_pressure, of_speed);
    filter->covariance[SP_PRESSURE][SP_PRESSURE] += sp_squared(2.0f * per_flow * parameters->flow_noise) /
                                                    SP_SAMPLE_TIME_S;
}

/* A valve's errors change as it moves. With blocked wheels the pressure sums up any error, so that must drift slowly,
 * the more so in cold oil, which hardly leaks. */
static void drift(sp_driveline_filter *filter, const sp_driveline_sample *sample)
{
    const float load_drift = parameters->load_drift / (1.0f + (BACKLASH_DOUBT * sp_unloaded(sample->pressure)));
    const float unblocked = 1.0f - sample->blocked;
    const float in_the_cold = sample->blocked / sp_squared(sample->coldness);
    const float flow_drift = parameters->flow_drift * (unblocked + (parameters->blocked_drift * in_the_cold));
    const float stroke_drift = parameters->stroke_drift * (unblocked + in_the_cold);

    filter->covariance[SP_LOAD][SP_LOAD] += SP_SAMPLE_TIME_S * sp_squared(load_drift * model->weight);
    filter->covariance[SP_FLOW_ERROR][SP_FLOW_ERROR] += (SP_SAMPLE_TIME_S * sp_squared(flow_drift)) +
                                                        (sp_squared(stroke_drift * sample->stroked) / SP_SAMPLE_TIME_S);
}

/* A reading that keeps on not fitting counts for less. So an oscillation that feedback sustains takes that feedback
 * away, be its cause a faulty sensor or a machine unlike its data sheet. */
static void correct(sp_driveline_filter *filter, uint32_t state, float reading, float noise)
{
    const float innovation = reading - filter->estimate[state];
    const float variance = (sp_squared(noise) / SP_SAMPLE_TIME_S) + (parameters->distrust * filter->misfit[state]);
    const float per_variance = 1.0f / (filter->covariance[state][state] + variance);
    float shared[STATES];

    sp_filter(&filter->misfit[state], sp_squared(innovation - filter->innovation[state]),
              sp_lag_gain(parameters->distrust_s));
    filter->innovation[state] = innovation;
    for (uint32_t i = 0u; i < STATES; i++) {
        shared[i] = filter->covariance[state][i];
    }
    for (uint32_t i = 0u; i < STATES; i++) {
        filter->estimate[i] += shared[i] * per_variance * innovation;
        for (uint32_t j = 0u; j < STATES; j++) {
            filter->covariance[i][j] -= (shared[i] * shared[j]) * per_variance;
        }
    }
}

/* No load changes the speed by much within a sample. A larger jump is the sensor's, or a slipping wheel's,
 * and to the circuit that is a flow error. */
static void absorb_jump(sp_driveline_filter *filter, const sp_driveline_sample *sample)
{
    const float jump = (sample->speed - filter->estimate[SP_SPEED]) - filter->innovation[SP_SPEED];
    const float most = parameters->sudden_load * model->weight * SP_SAMPLE_TIME_S / model->vehicle_time_s;
    const float absorbed = (sp_min(sp_abs(jump), sp_abs(sample->speed_change)) > most) ? jump : 0.0f;

    filter->estimate[SP_SPEED] += absorbed;
    filter->estimate[SP_FLOW_ERROR] += sample->motor * absorbed;
}

/* For a disturbance that no reading shows. */
static void forget(sp_driveline_filter *filter, uint32_t state)
{
    sp_filter(&filter->estimate[state], 0.0f, sp_lag_gain(parameters->lasting_s));
    for (uint32_t i = 0u; i < STATES; i++) {
        filter->covariance[state][i] = 0.0f;
        filter->covariance[i][state] = 0.0f;
    }
}

void sp_driveline_filter_step(sp_driveline_filter *filter, const sp_driveline_sample *sample)
{
    drift(filter, sample);
    predict(filter, sample);
    if (sample->pressure_seen) {
        correct(filter, SP_PRESSURE, sample->pressure, sample->coldness * parameters->pressure_noise);
    } else {
        forget(filter, SP_LOAD);
    }
    if (sample->speed_seen) {
        absorb_jump(filter, sample);
        correct(filter, SP_SPEED, sample->speed, sample->coldness * parameters->speed_noise);
    } else {
        forget(filter, SP_FLOW_ERROR);
    }
}
