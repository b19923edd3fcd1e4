#include "sp_oscillation.h"

#define LEAST_GAIN 0.003f
#define KP 0.3f
#define KL 0.25f
#define TI 6.0f
#define PUSH 0.9f
#define REL 2.0f
#define DIPS 0.0f
#define FROZEN_S 0.3f
#define UNLOADED 0.1f /* of the relief pressure */

static const sp_model_parameters *const model = &sp_model_data;
static const sp_oscillation_parameters *const parameters = &sp_oscillation_data;

/* A reading that has failed or frozen shows nothing. The pressure that the vehicle's acceleration tells of then serves. */
static float watched_pressure(sp_oscillation *oscillation, const sp_observer *observer)
{
    const float *estimate = observer->driveline.estimate;

    oscillation->frozen_s = (observer->pressure == oscillation->reading) ? (oscillation->frozen_s + SP_SAMPLE_TIME_S)
                                                                         : 0.0f;
    oscillation->reading = observer->pressure;
    return ((oscillation->frozen_s > FROZEN_S) || (SP_PRESSURE_SENSOR == 0))
               ? (estimate[SP_PRESSURE] - ((observer->resistance - observer->lasting_resistance) / observer->motor))
               : observer->pressure;
}

/* Returns whether the pressure has passed a turning point. */
static bool follow_pressure(sp_oscillation *oscillation, float pressure)
{
    const float back = oscillation->falling ? (pressure - oscillation->peak) : (oscillation->peak - pressure);
    const bool turned = back > parameters->amplitude;

    oscillation->turning_point = turned ? oscillation->peak : oscillation->turning_point;
    oscillation->peak = (turned || (back < 0.0f)) ? pressure : oscillation->peak;
    oscillation->falling = oscillation->falling != turned;
    sp_filter(&oscillation->pressure_rate, (pressure - oscillation->pressure) / SP_SAMPLE_TIME_S,
              sp_lag_gain(sp_observer_data.rate_s));
    oscillation->pressure = pressure;
    return turned;
}

static void follow_ratio(sp_oscillation *oscillation, float rate)
{
    const float product = rate * oscillation->rate;

    oscillation->one_way_s = (product > 0.0f) ? (oscillation->one_way_s + SP_SAMPLE_TIME_S) : 0.0f;
    oscillation->reversed = oscillation->reversed || (product < 0.0f);
    oscillation->rate = (rate != 0.0f) ? rate : oscillation->rate;
}

/* With blocked wheels, a hundredth of the stroke is half of the relief pressure. No feedback settles that through a
 * valve's hysteresis. So once it has failed to, the stroke only creeps up: the more slowly, the more often it overshoots. */
static void watch_the_push(sp_oscillation *oscillation, const sp_operating_point *point, const sp_observer *observer,
                           bool turned)
{
    const bool standing = sp_abs(point->speed) < sp_min(0.5f * point->wanted_speed, 1.5f * model->creep_speed) && ((point->way * oscillation->pressure) > -UNLOADED);
    const float below_limit = point->pressure_limit - (point->way * oscillation->turning_point);
    const bool dipped = turned && (oscillation->falling == (point->way < 0.0f));

    if (!standing) {
        oscillation->push_gain = 0.0f;
        oscillation->dips = 0.0f;
    } else if (oscillation->push_gain > 0.0f) {
        oscillation->push_gain *= (turned && (sp_abs(oscillation->turning_point) > SP_RELIEVING)) ? 0.5f : 1.0f;
    } else {
        oscillation->pushed = oscillation->pushed || (turned && !dipped && (observer->blocked > 0.5f));
        oscillation->dips += (dipped && oscillation->pushed) ? sp_max(below_limit, parameters->amplitude) : 0.0f;
        oscillation->push_gain = (oscillation->dips > DIPS) ? parameters->push_gain : 0.0f;
    }
    oscillation->pushed = oscillation->pushed && standing;
}

/* The gain falls at each turning point that the ratio has had a part in, and comes back in between. A ratio that keeps
 * going one way has somewhere to go, and gets it back fast. */
void sp_oscillation_step(sp_oscillation *oscillation, const sp_operating_point *point, const sp_observer *observer)
{
    const bool turned = follow_pressure(oscillation, watched_pressure(oscillation, observer));

    follow_ratio(oscillation, point->way * point->rate);
    const bool released = (oscillation->one_way_s > parameters->one_way_s) || (point->wanted_speed <= 0.0f);
    const float regain_s = released ? parameters->release_s : parameters->regain_s;
    const float regained = 1.0f + ((1.0f - observer->blocked) * SP_SAMPLE_TIME_S / regain_s);
    const float factor = (turned && oscillation->reversed) ? parameters->turning_factor : regained;

    oscillation->reversed = oscillation->reversed && !turned;
    oscillation->gain = (oscillation->gain > 0.0f)
                            ? sp_clamp(factor * oscillation->gain, LEAST_GAIN, parameters->most_gain)
                            : parameters->most_gain;
    watch_the_push(oscillation, point, observer, turned);
    if (oscillation->push_gain > 0.0f) {
 oscillation->gain = sp_max(oscillation->gain, 1.0f);
}
}

sp_range sp_oscillation_rates(const sp_oscillation *oscillation, const sp_operating_point *point)
{
    const float most = (((oscillation->gain < 1.0f) && (point->wanted_speed > 0.0f)) ? oscillation->gain
                                                                                     : parameters->most_gain) *
                       model->acceleration;
    const float slowing = sp_max(point->speed - point->wanted_speed, 0.0f) / point->response_s;

    const bool lugged = (point->engine + (point->lag_s * point->engine_rate)) < point->engine_floor;

    return (sp_range){-((lugged ? (parameters->most_gain * model->acceleration) : most) + slowing) / point->engine, most / point->engine};
}

/* Toward the pressure that the stroke will have built a second later. Wheels that begin to turn add their own speed. */
float sp_oscillation_push_rate(const sp_oscillation *oscillation, const sp_operating_point *point)
{
    const float pressure = point->way * oscillation->pressure;
    const float gain = (KP * model->oil_time_s / point->lag_s) + (KL * point->leakage);
    const float lacking = sp_min(point->pressure_limit, PUSH) - pressure;
    const float turning = sp_max(point->speed - (0.3f * model->creep_speed), 0.0f) / parameters->release_s;
    const float rate = (gain * ((lacking / (TI * point->lag_s)) - (point->way * oscillation->pressure_rate))) + turning;

    return ((pressure < SP_RELIEVING) ? rate : (-REL * sp_limits_data.relieving_per_s * model->swash_lag_s / point->lag_s)) / point->engine;
}
