#include "sp_limits.h"

#include "sp_authority.h"

#define STRAINED 0.55f /* of the relief pressure: the monitor lets a pump that drives this hard destroke at any rate */
#define RELIEVING_GROWTH (10.0f * SP_SAMPLE_TIME_S) /* of the least destroke, more in each sample at the relief valve */
#define COLDEST_FACTOR 1.5f /* on the data sheet's cold slowdown, for swash plates that are slow anyway */
#define BLIND_SHARE 0.3f    /* of the engine's headroom, with stale readings: it is never seen to be used up */
#define LEAST_RATIO 0.05f   /* a smaller one is not divided by */

static const sp_model_parameters *const model = &sp_model_data;
static const sp_limits_parameters *const parameters = &sp_limits_data;

/* Whatever any sensor reads, the pump can be destroked. */
static sp_range at_least(const sp_operating_point *point, float rate)
{
    return (sp_range){sp_min(rate, -point->least_slowing / point->engine), SP_ANY_RATE};
}

/* While a descent has lowered the wanted speed, the ratio makes for that, even if a higher one would relieve the engine. */
static sp_range descent(const sp_operating_point *point, const sp_request *request)
{
    const float acceleration = sp_max((point->wanted_speed - point->speed) / point->response_s, -point->slowing_down);
    const bool lowered = point->wanted_speed < (point->way * request->speed);

    return sp_at_most(point, lowered
                                 ? ((acceleration + (parameters->descent_room * model->deceleration)) / point->engine)
                                 : SP_ANY_RATE);
}

/* The rate that takes the engine's speed toward a goal while the engine gives this torque. */
static float rate_for_engine(const sp_operating_point *point, float torque, float engine_rate, float horizon_s)
{
    const float ratio = sp_max(point->ratio, LEAST_RATIO);
    const float force = point->resistance + (parameters->force_share * (point->force - point->resistance));
    const float per_rate = (model->vehicle_time_s * ratio * point->engine) +
                           (horizon_s * sp_max(point->resistance, 0.0f));

    return (torque - (model->pump_torque * ratio * force) - (sp_model_inertia(ratio) * engine_rate)) /
           (model->pump_torque * per_rate);
}

static float engine_ahead(const sp_operating_point *point)
{
    return point->engine + (parameters->engine_lead * point->lag_s * point->engine_rate);
}

/* An engine whose speed only reads high must not keep the vehicle from stopping. */
static sp_range overspeed(const sp_operating_point *point, const sp_observer *observer)
{
    const float headroom = (parameters->overspeed_share * model->overspeed) - engine_ahead(point);
    const float rise = (observer->blind ? BLIND_SHARE : 1.0f) * headroom / parameters->overspeed_s;
    const float rate = rate_for_engine(point, -point->absorbable_torque, rise, 0.0f);

    return at_least(point, sp_observer_overrun_confirmed(observer) ? rate : -SP_ANY_RATE);
}

static float lowest_engine(const sp_operating_point *point)
{
    return point->engine_floor - (parameters->floor_share * (point->engine_floor - model->stall));
}

static float critical_engine(const sp_operating_point *point)
{
    const float floor = lowest_engine(point);

    return sp_min(floor - (parameters->cut_share * (floor - model->stall)),
                  model->idle + (parameters->critical_share * (model->idle - model->stall)));
}

/* A rising load will have risen further by the time that cold swash plates have moved, unless it only oscillates. An
 * engine at more than twice its idle speed has the momentum to wait for them. */
static float coming_torque(const sp_operating_point *point, const sp_observer *observer,
                           const sp_oscillation *oscillation)
{
    const float steady = sp_share(oscillation->gain /
                                  (sp_oscillation_data.turning_factor * sp_oscillation_data.most_gain));
    const float near_idle = sp_share(2.5f - (point->engine / model->idle));
    const float risen = model->pump_torque * sp_max(point->plate_ratio, 0.0f) *
                        sp_max(point->resistance - point->lasting_resistance, 0.0f);

    return steady * near_idle * parameters->rising_share * (observer->slowdown - 1.0f) * risen;
}

/* An engine that is near its stall has no time for that approach, and the ratio is cut in proportion. Without one of
 * the speeds, it is not lugged at all, and some torque is kept in hand. */
static sp_range engine_floor(const sp_operating_point *point, const sp_observer *observer,
                             const sp_oscillation *oscillation)
{
    const float recovery = sp_clamp((lowest_engine(point) - engine_ahead(point)) / parameters->floor_s,
                                    observer->speed_failed ? 0.0f : -SP_ANY_RATE, parameters->recovery_per_s);
    const float torque = observer->speed_failed
                             ? (parameters->limp_torque_share * point->available_torque)
                             : (point->available_torque - coming_torque(point, observer, oscillation));
    const float lacking = (point->force > 0.0f) ? sp_max(critical_engine(point) - engine_ahead(point), 0.0f) : 0.0f;
    const float cut = parameters->cut_per_s * point->ratio * lacking / point->engine;

    return sp_at_most(point, rate_for_engine(point, torque, recovery, parameters->load_horizon_s) - cut);
}

/* The rate toward the command that gives this pressure: the vehicle's speed as it will be by then, the leakage, and
 * what compresses the oil. It goes by the command, and so sees the excess flow that an open relief valve hides.
 * There it leads cold swash plates by their own excess. In braking it allows for an engine that is being driven up. */
static float rate_for_pressure(const sp_operating_point *point, float pressure, float read_pressure)
{
    const float spare_force = (pressure / point->gearing) - point->resistance;
    const float acceleration = (1.0f - point->blocked) * spare_force / model->vehicle_time_s;
    const float speed = sp_max(point->speed + ((point->lag_s + parameters->pressure_s) * acceleration), 0.0f);
    const float filling = parameters->filling_share * model->oil_time_s * (pressure - read_pressure) / point->lag_s;
    const float command = speed - point->speed_error + (point->gearing * ((point->leakage * pressure) + filling));
    const bool relieving = (pressure > 0.0f) && (read_pressure > SP_RELIEVING);
    const float excess = relieving ? sp_max((point->plate_ratio * point->engine) - command, 0.0f) : 0.0f;
    const float by_engine = (pressure < 0.0f)
                                ? ((point->lag_s + parameters->pressure_s) * sp_added_by_the_engine(point))
                                : 0.0f;
    const float lead = (sp_share(sp_goal_coldness(point)) * excess) + by_engine;

    return (command - lead - sp_commanded_speed(point)) / (parameters->pressure_s * point->engine);
}

/* A pump that is asked to push keeps the stroke that feeds the leakage, as far as that is `authorised`, so that the
 * push does not collapse as the wheels stop. An open relief valve hides the flow error too, so the stroke then falls
 * until it shuts. */
static sp_range pressure_limit(const sp_operating_point *point, const sp_observer *observer, float authorised)
{
    const float read = point->way * observer->pressure;
    const float driving = point->pressure_limit + (parameters->pressure_room * (1.0f - point->blocked));
    const float least = parameters->relieving_per_s / point->engine;
    const float relieving = (sp_max(read, -read * point->blocked) > SP_RELIEVING)
                                ? sp_clamp(point->rate - (RELIEVING_GROWTH * least), -4.0f * least, -least)
                                : SP_ANY_RATE;
    const float searching = (read < (SP_PRESSURE_COMING * driving)) ? parameters->searching_per_s : -SP_ANY_RATE;
    const float most =
        sp_at_most(point, sp_min(sp_max(rate_for_pressure(point, driving, read), searching), relieving)).max;
    const float feeding = (point->gearing * point->leakage * point->pressure_limit) - point->speed_error;
    const bool pushing = (point->wanted_speed > sp_max(point->speed, 0.0f)) && (read > STRAINED);
    const float by_push = pushing ? ((feeding - sp_commanded_speed(point)) / (parameters->pressure_s * point->engine))
                                  : -SP_ANY_RATE;
    /* A vehicle that is far below its command is not braked by taking that back. */
    const bool following = point->speed > (0.5f * sp_commanded_speed(point));
    const float by_braking = following ? at_least(point, rate_for_pressure(point, -1.0f, read)).min : -SP_ANY_RATE;

    return (sp_range){sp_min(sp_max(by_braking, sp_min(by_push, sp_min(authorised, 0.0f))), most), most};
}

/* The lowest ratio that a pump may be taken to at once, or its own if none. Taking the drive away cannot brake, so that is
 * the one that matches the vehicle's speed; and neutral, if it strains or is stalling the engine. The pressure may read
 * wrong, so the engine must feel that load too, and not be rising above its set-point. */
static float unloaded_ratio(const sp_operating_point *point, const sp_observer *observer, float from_ratio)
{
    const float pressure = point->way * observer->pressure;
    const float felt = (observer->pump_torque + observer->engine.other_torque) -
                       sp_max(observer->lasting_other_torque, 0.0f);
    const bool stalling = (engine_ahead(point) < critical_engine(point)) && (point->engine_rate < 0.0f);
    const bool driven = (point->engine > observer->engine.set_point) && (point->engine_rate > 0.0f);
    const bool strained = (SP_PRESSURE_SENSOR != 0) && (felt > 0.0f) && !driven &&
                          (pressure > (stalling ? SP_LOADED : STRAINED));
    /* The speed may read low, so within a lag it goes no further than the pressure explains. */
    const float slip = parameters->leakage_factor * point->gearing * point->leakage * sp_share(pressure);
    const float explained = from_ratio -
                            (((slip / point->engine) + model->valve_error) * SP_SAMPLE_TIME_S / point->lag_s);
    const float matching = sp_max(sp_max(point->way * observer->speed / point->engine, explained), 0.0f);

    if (strained) {
        return 0.0f;
    }
    return (((felt > 0.0f) && !observer->speed_jumped) || (point->ratio < (2.0f * LEAST_RATIO))) ? matching
                                                                                                 : from_ratio;
}

/* The ratio changes at the vehicle's limits, with a little of that at once. If the engine feels less load than the
 * pressure reads, the law may be braking blind, and is left less. So too on a small motor with no pressure sensor. */
static sp_range acceleration_limit(sp_range *envelope, const sp_operating_point *point, const sp_observer *observer,
                                   const sp_request *request)
{
    const bool forward = point->way > 0.0f;
    const float braking = request->brake * model->service_brake / model->vehicle_time_s;
    const float per_engine = parameters->acceleration_share / point->engine;
    const float by_engine = sp_added_by_the_engine(point);
    const float up = (per_engine * model->acceleration) - (by_engine / point->engine);
    const float blind = (SP_PRESSURE_SENSOR != 0) ? (-observer->engine.other_torque / SP_LOADED)
                                                  : (point->gearing - 1.0f);
    const float doubt = parameters->doubted_share * sp_share(blind);
    const float down = (((parameters->acceleration_share - doubt) * model->deceleration) + braking + by_engine) /
                       point->engine;
    const float matching = point->way * observer->speed / point->engine;
    const float risen = (forward ? envelope->max : -envelope->min) + (up * SP_SAMPLE_TIME_S);
    const float fallen = (forward ? envelope->min : -envelope->max) - (down * SP_SAMPLE_TIME_S);
    const float reach_s = parameters->at_once_s + SP_SAMPLE_TIME_S;
    const float top = sp_clamp(risen, point->ratio + (up * SP_SAMPLE_TIME_S),
                               point->ratio + (sp_max(up, 0.0f) * reach_s));
    const float bottom = sp_clamp(fallen, point->ratio - (down * reach_s), point->ratio - (down * SP_SAMPLE_TIME_S));
    const float lowest = sp_min(bottom, unloaded_ratio(point, observer, bottom));
    const float highest = ((point->way * observer->pressure) < 0.0f) ? sp_max(top, matching) : top;

    *envelope = forward ? (sp_range){bottom, top} : (sp_range){-top, -bottom};
    return (sp_range){(lowest - point->ratio) / SP_SAMPLE_TIME_S, (highest - point->ratio) / SP_SAMPLE_TIME_S};
}

/* A command that ran ahead of cold swash plates would have to be taken back: as it rises, and as it passes through neutral
 * in a reversal, unless that is no faster than it may drive off. Otherwise pump and motor destroke together, and the
 * pump's command may run ahead, so that its swash plate is at its fastest at once. */
static sp_range swash_rate(const sp_operating_point *point, const sp_observer *observer, const sp_request *request)
{
    const float gearing = sp_max(point->ratio, 1.0f);
    const float by_motor = (point->ratio > 1.0f) ? (model->motor_rate * gearing * gearing) : 0.0f;
    const float cold_share = 1.0f / observer->slowdown;
    const float rise = cold_share * ((point->ratio > 1.0f) ? by_motor : model->pump_rate);
    const bool reversing = ((point->way * request->speed) < 0.0f) && (point->force < 0.0f) && (point->ratio < 1.0f);
    const float coldest_rate = model->pump_rate / (1.0f + (COLDEST_FACTOR * (observer->slowdown - 1.0f)));
    const float fall = reversing ? sp_clamp(model->acceleration / point->engine, coldest_rate, model->pump_rate)
                                 : (sp_allocation_data.destroke_factor * model->pump_rate * gearing);

    return (sp_range){-fall - by_motor, sp_min(rise, (model->top_ratio - point->ratio) / SP_SAMPLE_TIME_S)};
}

static void impose(sp_limits *limits, uint32_t name, sp_range allowed)
{
    const sp_range before = limits->rate;

    limits->rate.min = sp_clamp(before.min, allowed.min, allowed.max);
    limits->rate.max = sp_clamp(before.max, allowed.min, allowed.max);
    /* A limit that has only been slowed down by a later one is still the reason. */
    limits->low_by = (limits->rate.min > before.min) ? name : limits->low_by;
    limits->high_by = (limits->rate.max < before.max) ? name : limits->high_by;
}

void sp_limits_step(sp_limits *limits, const sp_operating_point *point, const sp_observer *observer,
                    const sp_request *request)
{
    const sp_range authorised = sp_authority_rates(point, observer, request);

    limits->rate = (sp_range){-SP_ANY_RATE, SP_ANY_RATE};
    sp_oscillation_step(&limits->oscillation, point, observer);
    sp_push_step(&limits->push, &limits->oscillation, point, observer);
    if (limits->push.holding) {
        sp_oscillation_forget(&limits->oscillation);
    }
    impose(limits, SP_LIMIT_OSCILLATION, sp_oscillation_rates(&limits->oscillation, point));
    impose(limits, SP_LIMIT_AUTHORITY, authorised);
#if !SP_PRESSURE_SENSOR && !SP_SPEED_HAS_A_SIGN
    impose(limits, SP_LIMIT_AUTHORITY, sp_authority_against_roll_back(point, request));
#endif
    impose(limits, SP_LIMIT_DESCENT, descent(point, request));
    impose(limits, SP_LIMIT_OVERSPEED, overspeed(point, observer));
    impose(limits, SP_LIMIT_PRESSURE, pressure_limit(point, observer, authorised.max));
    if (limits->push.holding && (sp_abs(observer->pressure) < SP_RELIEVING)) {
        const float rate = sp_clamp(sp_push_rate(&limits->oscillation, point), authorised.min, authorised.max);

        impose(limits, SP_LIMIT_OSCILLATION, (sp_range){rate, rate});
    }
    impose(limits, SP_LIMIT_ENGINE_FLOOR, engine_floor(point, observer, &limits->oscillation));
    impose(limits, SP_LIMIT_ACCELERATION, acceleration_limit(&limits->envelope, point, observer, request));
    impose(limits, SP_LIMIT_AUTHORITY, sp_authority_after_lost_stroke(&limits->usual_deficit, point, observer));
    impose(limits, SP_LIMIT_SWASH_RATE, swash_rate(point, observer, request));
}

uint32_t sp_limits_active(const sp_limits *limits, float wanted_rate)
{
    if (wanted_rate > limits->rate.max) {
        return limits->high_by;
    }
    return (wanted_rate < limits->rate.min) ? limits->low_by : SP_LIMIT_NONE;
}
