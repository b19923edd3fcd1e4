#include "sp_goal.h"

#define NEUTRAL_RATIO 0.02f /* nearer to neutral, the demand says which way the vehicle drives */
#define TOO_FAST_GAIN 3.0f  /* a third above the speed that the engine holds, a descent is beyond it */
#define NEAR_OVERSPEED 0.92f
#define UNSEEN_PULL 0.45f   /* of the most that the drive holds back: taken for granted where nothing shows it */
#define UNREAD_RAMP 0.35f   /* of the limit on acceleration, while the pressure is failed or belied */
#define FREE_BAND 0.15f     /* of the speed: the widest, on a worn pump */
#define BELYING_TORQUE 0.1f /* of the peak: more than this, driving the engine unexplained, belies the pressure */
#define FADING_FROM 0.97f   /* of the engine's limit: between these two, the least deceleration fades */
#define FADING_TO 0.99f
#define KEPT_SHARE 0.3f /* of its usual value, so that the vehicle still comes to a stop */
#if SP_PRESSURE_SENSOR
#define UNREAD_DOUBT 1.4f /* on a descent's pull, once the pressure or the engine's speed has failed */
#else
#define UNFITTED_DOUBT 1.25f /* on a descent's pull, which is only estimated */
#endif
#define ANY_SPEED 100.0f
#define COUPLED_RATIO 0.1f /* a smaller one is not divided by */

static const sp_model_parameters *const model = &sp_model_data;
static const sp_goal_parameters *const parameters = &sp_goal_data;

/* Nothing but the pump drives the engine, so a torque that does so unexplained shows a wrong pressure. */
static bool pressure_is_belied(const sp_observer *observer)
{
    return (SP_PRESSURE_SENSOR != 0) && (observer->engine.other_torque < -BELYING_TORQUE);
}

/* A sudden descent counts at once. The engine's torque shows one that the pressure's sensor hides: what the drive holds
 * back and what speeds the vehicle up are all of its pull. Working hydraulics are not counted on, since they may stop. */
static float downhill_force(const sp_observer *observer, const sp_operating_point *point)
{
    const float per_torque = 1.0f / (model->pump_torque * sp_max(point->ratio, COUPLED_RATIO));
    const float speeding_up = point->force - point->resistance;
    const float pushed = speeding_up - (point->way * observer->motor * observer->pressure);
    const float by_engine = pushed - (per_torque * observer->engine.other_torque);
    const float read = -sp_min(point->lasting_resistance, point->resistance);
#if SP_PRESSURE_SENSOR
    const float hidden = -per_torque * sp_min(observer->lasting_other_torque, 0.0f);
    /* A reading that says "driving" while the vehicle drives the engine has the wrong sign. */
    const bool mirrored = pressure_is_belied(observer) && sp_engine_is_driven(&observer->engine);
    const float by_size = mirrored ? point->force : 0.0f;
    const float force = sp_observer_overrun_confirmed(observer) ? sp_max(sp_max(read + hidden, by_size), by_engine)
                                                                : read;
#else /* An estimated pressure shows a slope only under way, so there is no time to smooth it. */
    const float force = sp_max(sp_max(pushed, by_engine), read);
#endif

    return sp_max(force, 0.1f * model->rolling);
}

/* An engine that is driven to near its limit shows a descent, whatever one other sensor reads. */
static float overrun_speed(const sp_operating_point *point, const sp_observer *observer, float speed)
{
    const float driven = sp_max(NEAR_OVERSPEED * model->overspeed, observer->engine.set_point);
    const float excess = (point->engine - driven) / model->overspeed;

    return ((excess > 0.0f) && ((SP_PRESSURE_SENSOR == 0) || sp_observer_overrun_confirmed(observer)))
               ? (sp_max(speed, model->creep_speed) / (1.0f + (excess / (1.0f - NEAR_OVERSPEED))))
               : ANY_SPEED;
}

/* If an unloaded vehicle rolls toward its demand, a slower approach takes its free band up before it gets there. If away,
 * a quicker one crosses it sooner. */
static float response_s(const sp_operating_point *point, const sp_observer *observer, float demand)
{
    const float usual_s = (parameters->response_s + (parameters->response_per_lag * point->lag_s)) +
                          (parameters->response_per_gearing_s * (point->gearing - 1.0f));
    const float crawls = point->speed / (SP_CRAWL * model->creep_speed);
    const float coasting = sp_share((2.0f * (point->resistance - point->force)) /
                                    sp_max(point->resistance, model->rolling));
    const float driving = (point->force > 0.0f) ? (1.0f - sp_unloaded(observer->pressure)) : 0.0f;
    const bool rolls_away = ((demand - point->speed) * point->lasting_resistance) > 0.0f;
    const float factor = rolls_away ? (1.0f - (0.5f * sp_unloaded(observer->pressure) * sp_share(sp_abs(crawls))))
                                    : (1.0f + (parameters->easing * coasting * sp_share(crawls - driving)));

    return (demand > 0.0f) ? (factor * usual_s) : usual_s;
}

/* A vehicle that rolls away from its demand will be caught only at the far side of that band. To a law, that is the same
 * as a pump that gives too much, or too little. */
static float free_band_error(const sp_operating_point *point, const sp_observer *observer, float demand)
{
    const float band = FREE_BAND * sp_abs(point->speed);
    const float excess = sp_clamp(point->speed - demand, sp_min(demand - point->speed - (2.0f * band), 0.0f), band);
    const float moving = sp_share(point->speed / (3.0f * model->creep_speed));
    const float leaving = sp_share(sp_direction(excess) * (point->force - point->resistance) / (0.5f * model->rolling));

    return (demand > 0.0f) ? (parameters->free_band_lead * sp_unloaded(observer->pressure) * moving * leaving * excess)
                           : 0.0f;
}

/* The deceleration that no limit denies. Beyond the speed that the engine holds, only slowing down helps against the
 * `excess_pull`: the more so the lighter the vehicle is beside the engine, which must take up its energy. An engine that has
 * been driven to its limit can take up no more, so most of this fades out there. */
static float least_slowing(const sp_operating_point *point, const sp_observer *observer, float excess_pull)
{
    const float nearness = ((point->engine / model->overspeed) - FADING_FROM) / (FADING_TO - FADING_FROM);
    const float faded = sp_observer_overrun_confirmed(observer) ? sp_share(nearness) : 0.0f;
    const float always = parameters->least_slowing_share * model->deceleration;
    const float downhill = parameters->descent_slowing_share * excess_pull * model->engine_time_s /
                           (model->vehicle_time_s * sp_model_inertia(point->ratio));

    return (faded * KEPT_SHARE * always) + ((1.0f - faded) * (always + downhill));
}

/* Without the pressure, the engine's torque still shows a climb. */
static float known_resistance(const sp_operating_point *point, const sp_observer *observer)
{
    const float by_engine = observer->lasting_other_torque / (model->pump_torque * sp_max(point->ratio, 1.0f));

    return observer->pressure_failed ? sp_max(point->resistance, by_engine) : point->resistance;
}

/* On a descent it wants no more than the speed that the engine holds. Without that a law would run away, since a higher
 * ratio relieves the engine for a while. */
static void set_goals(sp_operating_point *point, const sp_observer *observer, const sp_request *request)
{
    const float full_load_speed = sp_engine_full_load_speed(&observer->engine);
#if SP_PRESSURE_SENSOR
    const float doubt = (observer->pressure_failed || observer->engine_failed) ? UNREAD_DOUBT : 1.0f;
#else
    const float doubt = UNFITTED_DOUBT;
#endif
    /* To the observer, a payload that is being sped up is a resistance, and so hides as much of a descent's pull. */
    const float by_payload = (parameters->payload_share * (point->force - point->resistance)) -
                             sp_max(point->resistance, 0.0f);
    const float pushing = sp_max((doubt * downhill_force(observer, point)) + sp_max(by_payload, 0.0f),
                                 sp_observer_misses_descents(observer) ? UNSEEN_PULL : 0.0f);
    /* Downhill it is no slower than the swash plates drive it, whatever its speed reads. */
    const float speed = sp_max(point->speed, (point->plate_ratio - model->valve_error) * point->engine);
    const float held = sp_min(parameters->descent_share * model->braking_power / pushing,
                              overrun_speed(point, observer, speed));
    const float too_fast = sp_share(TOO_FAST_GAIN * ((speed / held) - 1.0f));
    const float demand = point->way * request->speed;
    const float coasting = (demand <= 0.0f) ? (known_resistance(point, observer) / model->vehicle_time_s) : 0.0f;
    const float braking = request->brake * model->service_brake / model->vehicle_time_s;
    const float moving = sp_max(point->speed, observer->pressure_failed ? (point->ratio * point->engine) : 0.0f);
    /* Above its demand too, a vehicle that the engine does not hold must want less than that demand. */
    const float from = (speed > held) ? sp_min(moving, demand) : moving;

    point->speed_error += free_band_error(point, observer, demand);
    point->response_s = response_s(point, observer, demand);
    point->wanted_speed = sp_min(demand,
                                 sp_max(from + (point->response_s * (held - speed) / parameters->descent_s), 0.0f));
    /* Speeding up takes a descent's load off the engine, which is all that shows it without the pressure. */
    point->speeding_up = (observer->pressure_failed || pressure_is_belied(observer))
                             ? sp_min(request->speeding_up, UNREAD_RAMP * model->acceleration)
                             : request->speeding_up;
    point->slowing_down = sp_max(request->slowing_down + braking, parameters->coasting_share * coasting);
    point->least_slowing = least_slowing(point, observer, too_fast * pushing) + (0.5f * braking);
    point->pressure_limit = request->pressure_limit;
    point->engine_floor = full_load_speed - (request->lugging * (full_load_speed - model->stall)) +
                          (parameters->idle_reserve * observer->slowdown * model->droop *
                           sp_share(2.0f - (full_load_speed / model->idle)));
}

sp_operating_point sp_goal_point(const sp_observer *observer, const sp_request *request, float ratio, float rate)
{
    const float *estimate = observer->driveline.estimate;
    const sp_engine_observer *engine = &observer->engine;
    const bool demand_decides = (sp_abs(ratio) < NEUTRAL_RATIO) && (request->speed != 0.0f);
    const float way = sp_direction(demand_decides ? request->speed : ratio);
    const float gearing = 1.0f / observer->motor;
    const float taken = model->pump_torque * observer->pump * estimate[SP_PRESSURE];
    const float torque = taken + sp_between(&model->pump_drag, engine->speed) + engine->other_torque;
    /* Laws and limits work out the pump's torque from its command, but a force-controlled pump has lost some stroke. */
    const float spared = model->pump_torque * (observer->pump - sp_observer_loaded_pump(observer)) * observer->pressure;
    const float glide = parameters->set_point_lead * sp_observer_lag_s(observer) * engine->set_rate;
    sp_operating_point point = {.way = way,
                                .speed = way * estimate[SP_SPEED],
                                .force = way * observer->motor * estimate[SP_PRESSURE],
                                .resistance = way * observer->resistance,
                                .lasting_resistance = way * observer->lasting_resistance,
                                .speed_error = way * gearing * estimate[SP_FLOW_ERROR],
                                .leakage = observer->leakage,
                                .gearing = gearing,
                                .blocked = request->blocked,
                                .ratio = way * ratio,
                                .plate_ratio = way * gearing * observer->pump,
                                .rate = way * rate,
                                .lag_s = sp_observer_lag_s(observer),
                                .engine = engine->speed,
                                .engine_rate = engine->rate,
                                .governed_engine = sp_engine_governed_speed(engine, torque) + glide,
                                .available_torque = engine->available + spared,
                                .absorbable_torque = engine->absorbable};

    set_goals(&point, observer, request);
    return point;
}

sp_approach sp_goal_approach(const sp_operating_point *point, const sp_manner *manner, float speed)
{
    const float error = point->wanted_speed - speed;
    const float up = manner->speeding_up * point->speeding_up;
    const float down = manner->slowing_down * point->slowing_down;
    /* In a reversal, the one ramp has become the other by the time that the vehicle stands. */
    const float against = sp_share(-sp_direction(error) * speed / (down * parameters->reversal_s));
    const float most = (point->wanted_speed == 0.0f) ? down : (up + (against * (down - up)));
    const float per_error = 1.0f / (manner->response * point->response_s);
    /* A parabola leads from the straight line into the ramp. */
    const float along = sp_min(0.5f * sp_abs(error) * per_error / most, 1.0f);

    return (sp_approach){.acceleration = sp_direction(error) * most * along * (2.0f - along),
                         .per_speed = -per_error * (1.0f - along)};
}
