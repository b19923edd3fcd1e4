#include "sp_authority.h"

#define SURE_LEAKAGE 0.6f    /* of the data sheet's: so much surely adds to the speed downhill */
#define MOTOR_PLAY 0.3f      /* of the pump's valve error: the motor's valve has the hysteresis, but no threshold */
#define HARMLESS_CREEPS 3.0f /* times the creep speed: well within S1, since a descent adds leakage */
#define BRAKING_WEAR 0.13f   /* of its flow, that a worn pump lets through more as it brakes */
#define KEEPING_S 0.15f     /* the time constant with which a falling command nears the least that its speed explains */
#define MISREAD_SHARE 0.35f /* of its reading: by so much a speed may read too low before the checks find that */
#define FADING_EXCESS 0.33f /* of the deceleration limit: this far beyond it, no more slowing is forced */

static const sp_model_parameters *const model = &sp_model_data;
static const sp_limits_parameters *const parameters = &sp_limits_data;

/* With the pressure failed, an open relief valve goes unseen. So the demand counts only as far as the vehicle follows. */
static float counted_demand(const sp_operating_point *point, const sp_observer *observer, const sp_request *request)
{
    const float demand = sp_max(point->way * request->speed, 0.0f);
    const float reach = sp_max(point->speed, 0.0f) + (point->gearing * point->leakage) +
                        (point->lag_s * model->acceleration);

    return observer->pressure_failed ? sp_min(demand, reach) : demand;
}

/* The leakage that a command may make up for, at the relief pressure. */
static float most_leakage(const sp_operating_point *point, const sp_observer *observer)
{
    return (parameters->leakage_factor * (point->leakage - observer->lost_flow)) + observer->lost_flow;
}

/* The command falls no further below the vehicle's speed, or a lower demand, than wear, the valve's play and leakage
 * explain. So a law does not overreact to the jump of the motor's speed as the backlash closes on a crest. */
static float least_authority(const sp_operating_point *point, const sp_observer *observer)
{
    const float leakage = most_leakage(point, observer) * sp_share(-point->way * observer->pressure);
    const float least = ((1.0f - BRAKING_WEAR) * sp_min(point->wanted_speed, point->speed)) -
                        (point->gearing * ((0.5f * model->valve_error * point->engine) + leakage));
    const float approach = sp_min((least - sp_commanded_speed(point)) / KEEPING_S, 0.0f);

    return (least > 0.0f) ? ((approach - sp_added_by_the_engine(point)) / point->engine) : -SP_ANY_RATE;
}

/* The deceleration with which a command returns within its authority. It fades out for a vehicle that already slows by
 * more than its limit. */
static float forced_slowing(const sp_operating_point *point)
{
    const float deceleration = (point->resistance - point->force) / model->vehicle_time_s;
    const float excess = (deceleration / sp_max(point->slowing_down, model->deceleration)) - 1.0f;

    return parameters->forced_slowing_share * point->slowing_down * sp_share(1.0f - (excess / FADING_EXCESS));
}

sp_range sp_authority_rates(const sp_operating_point *point, const sp_observer *observer, const sp_request *request)
{
    const float demand = counted_demand(point, observer, request);
    const float valve = (demand > 0.0f) ? (model->valve_error * point->engine) : 0.0f;
    /* Against the demand it may hold back what surely leaks, but not a vehicle that has already stopped. */
    const float rolling = (request->speed == 0.0f)
                              ? 1.0f
                              : sp_share(sp_direction(request->speed) * observer->speed / model->creep_speed);
    const float against = ((SP_PRESSURE_SENSOR != 0) && (SP_SPEED_HAS_A_SIGN != 0)) ? (rolling * point->leakage) : 0.0f;
    const float leakage = (((point->way * request->speed) < 0.0f) ? against : most_leakage(point, observer)) *
                          sp_share(point->way * observer->pressure);
    const float downhill = SURE_LEAKAGE * (point->leakage - observer->lost_flow) *
                           sp_share(-point->way * observer->pressure);
    const float by_motor = MOTOR_PLAY * model->valve_error * (point->gearing - 1.0f);
    const float credit = point->gearing * ((valve + leakage) - downhill);
    /* With no pressure sensor, wheels that read as standing, or always the same, cannot be told from a dead sensor. */
    const bool unwitnessed = (SP_PRESSURE_SENSOR == 0) && ((observer->speed == 0.0f) || observer->speed_stuck);
    const float most = sp_max(((1.0f + SP_WEAR_SHARE + by_motor) * demand) +
                                  (unwitnessed ? sp_min(credit, HARMLESS_CREEPS * model->creep_speed) : credit),
                              0.0f);
    const float slowing = forced_slowing(point);
    const float approach = sp_max((most - sp_commanded_speed(point)) / parameters->authority_s, -slowing) -
                           sp_added_by_the_engine(point);
    /* Under the driver's brake, no leakage needs making up for. */
    const float unbraked = request->waiting ? sp_min(approach, 0.0f) : approach;
    const float closing = (request->brake > 0.0f) ? sp_min(approach, -point->least_slowing) : unbraked;
    /* Against the parking brake, the demand explains nothing. */
    const float preloading = ((3.0f * valve) + leakage - sp_commanded_speed(point)) / SP_SAMPLE_TIME_S;
    const float highest = sp_at_most(point,
                                     (request->parked ? sp_min(closing, sp_max(preloading, -slowing)) : closing) /
                                         point->engine)
                              .max;
    const float holding_back = sp_commanded_speed(point) + (against * sp_share(-point->way * observer->pressure));
    /* The parking brake waits for the preload, so every law must look for that. */
    const bool searching = request->parked && (demand > 0.0f) &&
                           ((point->way * observer->pressure) < (SP_PRESSURE_COMING * request->pressure_limit));
    const float returning = (demand > 0.0f) ? (parameters->searching_per_s / observer->slowdown) : 0.0f;
    const float lowest = searching ? returning : sp_min(-holding_back / (SP_SAMPLE_TIME_S * point->engine), returning);

    return (sp_range){sp_min(sp_max(lowest, least_authority(point, observer)), highest), highest};
}

#if !SP_PRESSURE_SENSOR && !SP_SPEED_HAS_A_SIGN
#define HILL_PRESSURE 0.4f /* of the relief pressure: an ordinary hill */

sp_range sp_authority_against_roll_back(const sp_operating_point *point, const sp_request *request)
{
    const float demand = sp_min(point->way * request->speed, sp_standstill_data.turning_speed);
    const float least = demand + (HILL_PRESSURE * point->leakage);

    return (sp_range){(demand > 0.0f)
                          ? ((least - sp_commanded_speed(point)) / (parameters->authority_s * point->engine))
                          : -SP_ANY_RATE,
                      SP_ANY_RATE};
}
#endif

/* Only a new deficit counts: a lasting one may be the sensor's, and following that would brake ever harder. */
sp_range sp_authority_after_lost_stroke(float *usual_deficit, const sp_operating_point *point,
                                        const sp_observer *observer)
{
    const float speed = point->way * observer->speed;
    const float pressure = point->way * observer->pressure;
    const float deficit = (point->plate_ratio * point->engine) - speed;
    const float explained = sp_max(sp_min(*usual_deficit, MISREAD_SHARE * speed), 0.0f) +
                            (point->gearing * model->valve_error * point->engine) +
                            (point->lag_s * model->acceleration);
    const bool braking = pressure < -SP_LOADED;
    const bool idle = (pressure < SP_LOADED) && (deficit > speed);

    if ((SP_PRESSURE_SENSOR != 0) && (deficit > explained) && (braking || idle)) {
        const float following = ((speed + explained) - sp_commanded_speed(point)) / (SP_SAMPLE_TIME_S * point->engine);

        return sp_at_most(point, braking ? following : parameters->searching_per_s);
    }
    sp_filter(usual_deficit, deficit, sp_lag_gain(sp_observer_data.lasting_s));
    return sp_at_most(point, SP_ANY_RATE);
}
