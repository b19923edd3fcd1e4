#include "sp_oscillation.h"

#define LEAST_GAIN 0.003f
#define FROZEN_S 0.3f

static const sp_oscillation_parameters *const parameters = &sp_oscillation_data;

/* A reading that is missing or frozen shows nothing. The pressure that the vehicle's acceleration tells of then serves. */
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

static void follow_pressure(sp_oscillation *oscillation, float pressure)
{
    const float back = oscillation->falling ? (pressure - oscillation->peak) : (oscillation->peak - pressure);
    const bool turned = back > parameters->amplitude;

    oscillation->peak = (turned || (back < 0.0f)) ? pressure : oscillation->peak;
    oscillation->falling = oscillation->falling != turned;
    sp_filter(&oscillation->pressure_rate, (pressure - oscillation->pressure) / SP_SAMPLE_TIME_S,
              sp_lag_gain(sp_observer_data.rate_s));
    oscillation->pressure = pressure;
    oscillation->turned = turned;
}

static void follow_ratio(sp_oscillation *oscillation, float rate)
{
    const float product = rate * oscillation->rate;

    oscillation->one_way_s = (product > 0.0f) ? (oscillation->one_way_s + SP_SAMPLE_TIME_S) : 0.0f;
    oscillation->reversed = oscillation->reversed || (product < 0.0f);
    oscillation->rate = (rate != 0.0f) ? rate : oscillation->rate;
}

/* The gain falls at each turning point that the ratio has had a part in, and comes back in between. A ratio that keeps
 * going one way has somewhere to go, and gets it back fast. */
void sp_oscillation_step(sp_oscillation *oscillation, const sp_operating_point *point, const sp_observer *observer)
{
    follow_pressure(oscillation, watched_pressure(oscillation, observer));
    follow_ratio(oscillation, point->way * point->rate);
    sp_filter(&oscillation->wanted_speed, point->way * point->wanted_speed, sp_lag_gain(parameters->one_way_s));
    const bool turned = oscillation->turned;
    const bool released = (oscillation->one_way_s > parameters->one_way_s) || (point->wanted_speed <= 0.0f);
    const float regain_s = released ? parameters->release_s : parameters->regain_s;
    const float regained = 1.0f + ((1.0f - observer->blocked) * SP_SAMPLE_TIME_S / regain_s);
    const float factor = (turned && oscillation->reversed) ? parameters->turning_factor : regained;

    oscillation->reversed = oscillation->reversed && !turned;
    oscillation->gain = (oscillation->gain > 0.0f)
                            ? sp_clamp(factor * oscillation->gain, LEAST_GAIN, parameters->most_gain)
                            : parameters->most_gain;
}

void sp_oscillation_forget(sp_oscillation *oscillation)
{
    oscillation->gain = sp_max(oscillation->gain, 1.0f);
}

sp_range sp_oscillation_rates(const sp_oscillation *oscillation, const sp_operating_point *point)
{
    const bool damping = (oscillation->gain < 1.0f) && (point->wanted_speed > 0.0f);
    const bool lugged = (point->engine + (point->lag_s * point->engine_rate)) < point->engine_floor;
    const float rise = (damping ? oscillation->gain : parameters->most_gain) * sp_model_data.acceleration;
    const float fall = lugged ? (parameters->most_gain * sp_model_data.acceleration) : rise;
    const float slowing = sp_max(point->speed - point->wanted_speed, 0.0f) / point->response_s;
    const float asked = sp_max(point->wanted_speed - (point->way * oscillation->wanted_speed), 0.0f) /
                        parameters->one_way_s;

    return (sp_range){-(fall + slowing) / point->engine, (rise + asked) / point->engine};
}
