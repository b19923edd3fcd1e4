#include "sp_shift.h"

#include "sp_ramp.h"

#if SP_TWO_POSITION_MOTOR

/* Ratios are per unit: 1 is the full pump on the large motor. Pressures are shares of the limit, on the small motor. */
#define UP_RATIO 0.85f      /* the pump is running out of stroke */
#define DOWN_RATIO 0.4f     /* the slower the vehicle is by then, the less a shift disturbs it */
#define UP_SPEED 0.68f      /* the vehicle's, as a ratio: it is keeping up, whatever the load's estimate says */
#define DOWN_SPEED 0.33f    /* and it is not */
#define CRAWL_RATIO 0.3f    /* below this the coil waits for nothing: a small motor holds no hill */
#define UP_PRESSURE 0.7f    /* leaves some to accelerate with */
#define DOWN_PRESSURE 0.9f  /* a load that the small motor cannot take */
#define DRIVEN_SHARE 0.7f   /* of the engine's braking: with less left, the load is not what the pressure says */
#define WANTED_S 0.4f       /* the full pump ends the acceleration, and the load then shows */
#define EASED_SHARE 0.6f    /* of UP_PRESSURE: after a forced shift down, the load must fall below this, */
#define RETRY_S 20.0f       /* or so much time must pass */
#define BLIND_RATIO 1.3f    /* what the large motor cannot give of this is soon gone */
#define BLIND_SHARE 0.9f    /* of its limit, to which the large motor may then drive the engine */
#define SHIFT_LEAD_S 0.3f   /* about the time that the pump and the oil take to answer */
#define SHIFTING_RAMP 0.35f /* of the ramp up */
#define LONG_AGO_S 1000.0f
#define DWELL_S 2.0f /* from one shift's start to a shift up: the load's estimate must settle */

static const sp_allocation_parameters *const allocation = &sp_allocation_data;
static const sp_model_parameters *const model = &sp_model_data;

void sp_shift_start(sp_shift *shift, const sp_command *last)
{
    const bool small = last->motor_cc < allocation->motor_cc.max; /* If in doubt, the pump is stroked too little. */

    *shift = (sp_shift){.small = small,
                        .told_small = small,
                        .motor_cc = small ? allocation->motor_cc.min : allocation->motor_cc.max,
                        .since_s = LONG_AGO_S};
    shift->lagged_motor = shift->motor_cc / allocation->motor_cc.max;
}

/* From one position to the other, in warm oil. */
static float travel_s(void)
{
    return (1.0f - (1.0f / model->top_ratio)) / model->motor_rate;
}

static bool wants_speed(const sp_operating_point *point)
{
    const float wanted = point->wanted_speed / point->engine;
    const float slip = (point->leakage * sp_max(point->lasting_resistance, 0.0f)) - sp_min(point->speed_error, 0.0f);
    const bool beyond_the_pump = (wanted > UP_RATIO) && ((wanted + (slip / point->engine)) > 1.0f);

    return beyond_the_pump && (point->ratio > UP_RATIO) && (point->speed > (UP_SPEED * point->engine));
}

/* On a descent the large motor is wanted even if it then drives the engine faster. */
static bool is_overloaded(const sp_operating_point *point, float pressure, bool arrived)
{
    const float fastest = (point->resistance < 0.0f) ? model->overspeed : point->engine;

    return (point->speed < ((arrived ? 1.0f : 0.5f) * DOWN_SPEED * point->engine)) ||
           ((pressure > DOWN_PRESSURE) && (point->speed < fastest));
}

/* By the speed that the command gives. The stroke that makes up for slip does not count: a climb adds to it. */
static bool fits_the_large_motor(const sp_operating_point *point)
{
    const float speed = sp_min(point->ratio * point->engine, sp_ramp_speed(point));

    return speed < sp_min(BLIND_RATIO * point->engine, BLIND_SHARE * model->overspeed);
}

/* A motor that is faster than is assumed makes the vehicle surge in a shift up, so that allows for only half of what cold
 * oil does. A slower motor causes a surge in a shift down, so with no speed reading that assumes the full `slowdown`. */
static void travel(sp_shift *shift, const sp_operating_point *point, float slowdown)
{
    const float cold_share = 1.0f / sp_max(1.0f + sp_goal_coldness(point), shift->small ? 1.0f : slowdown);
    const float step_cc = allocation->motor_step_cc * (shift->small ? (-0.5f * (1.0f + cold_share)) : cold_share);

    shift->motor_cc = sp_clamp(shift->motor_cc + step_cc, allocation->motor_cc.min, allocation->motor_cc.max);
    sp_filter(&shift->lagged_motor, shift->motor_cc / allocation->motor_cc.max, sp_lag_gain(point->lag_s));
}

/* A load that has forced a shift down would force the next one too. So a shift up waits for that load to ease, or for a
 * demand that the large motor meets. */
static void remember_the_load(sp_shift *shift, const sp_operating_point *point, float pressure)
{
    const bool met = point->wanted_speed < (DOWN_RATIO * point->engine);
    const bool eased = (shift->since_s >= DWELL_S) && (pressure < (EASED_SHARE * UP_PRESSURE));

    shift->forced = shift->forced && !eased && !met && (shift->since_s < RETRY_S);
}

void sp_shift_step(sp_shift *shift, const sp_operating_point *point, const sp_observer *observer, bool following)
{
    /* Without its reading, all of the engine's load is taken for the pump's. */
    const float by_torque = observer->pressure_failed ? (sp_abs(observer->lasting_other_torque) /
                                                         (model->pump_torque * sp_max(point->ratio, DOWN_RATIO)))
                                                      : 0.0f;
    const float braking = -sp_min(point->lasting_resistance, point->resistance);
    const float pressure = sp_max(sp_max(point->lasting_resistance, braking), by_torque) * model->top_ratio /
                           point->pressure_limit;
    /* The engine's torque shows a descent that a wrong pressure hides. */
    const bool driven = point->absorbable_torque < (DRIVEN_SHARE * sp_model_engine_braking(point->engine));
    const bool arrived = shift->since_s > (observer->slowdown * travel_s());
    const bool overloaded = is_overloaded(point, pressure, arrived);
    const float coming_ratio = point->ratio + (SHIFT_LEAD_S * sp_min(point->rate, 0.0f));
    const bool down = overloaded || (coming_ratio < DOWN_RATIO) || (driven && (point->ratio < 1.0f)) ||
                      (!following && fits_the_large_motor(point));

    remember_the_load(shift, point, pressure);
    const bool wanted = following && !driven && wants_speed(point) && (pressure < UP_PRESSURE) && !shift->forced;

    shift->wanted_s = wanted ? (shift->wanted_s + SP_SAMPLE_TIME_S) : 0.0f;
    const bool up = (shift->wanted_s > WANTED_S) && arrived && (shift->since_s >= DWELL_S);

    shift->since_s = sp_min(shift->since_s + SP_SAMPLE_TIME_S, LONG_AGO_S);
    if (shift->small ? down : up) {
        shift->forced = shift->small && (overloaded || driven);
        shift->small = !shift->small;
        shift->since_s = 0.0f;
    }
    if ((shift->since_s >= (model->swash_lag_s - (0.5f * SP_SAMPLE_TIME_S))) || (coming_ratio < CRAWL_RATIO)) {
        shift->told_small = shift->small;
    }
    travel(shift, point, following ? 1.0f : observer->slowdown);
}

void sp_shift_foresee(const sp_shift *shift, sp_operating_point *point)
{
    const float motor = 1.0f / point->gearing;
    const float travel = SHIFT_LEAD_S * (shift->small ? -model->motor_rate : model->motor_rate);
    const float gearing = 1.0f / sp_clamp(motor + travel, 1.0f / model->top_ratio, 1.0f);
    const float slip = point->leakage * point->force * ((gearing * gearing) - (point->gearing * point->gearing));
    const float behind = point->plate_ratio * ((motor / shift->lagged_motor) - 1.0f);
    const float shifting_s = point->lag_s + ((1.0f + sp_goal_coldness(point)) * travel_s());

    /* The two swash plates never quite keep step, so in a shift up the ramp leaves room for a surge. */
    point->speeding_up *= (shift->small && (shift->since_s < shifting_s)) ? SHIFTING_RAMP : 1.0f;
    point->plate_ratio += behind;
    point->speed_error -= slip + (behind * point->engine);
}

float sp_shift_blind_speed(float speed, float engine)
{
    return sp_clamp(speed, -UP_RATIO * engine, UP_RATIO * engine);
}

float sp_shift_wanted_cc(const sp_shift *shift, float ratio)
{
    (void)ratio;
    return shift->motor_cc;
}

float sp_shift_told_cc(const sp_shift *shift, float motor_cc)
{
    (void)motor_cc;
    return shift->told_small ? allocation->motor_cc.min : allocation->motor_cc.max;
}

#else

void sp_shift_start(sp_shift *shift, const sp_command *last)
{
    (void)last;
    *shift = (sp_shift){.small = false};
}

void sp_shift_step(sp_shift *shift, const sp_operating_point *point, const sp_observer *observer, bool following)
{
    (void)shift;
    (void)observer;
    (void)following;
    (void)point;
}

void sp_shift_foresee(const sp_shift *shift, sp_operating_point *point)
{
    (void)shift;
    (void)point;
}

float sp_shift_blind_speed(float speed, float engine)
{
    return (SP_PRESSURE_SENSOR != 0) ? speed : sp_clamp(speed, -engine, engine);
}

float sp_shift_wanted_cc(const sp_shift *shift, float ratio)
{
    const float largest_cc = sp_allocation_data.pump_cc.max;

    (void)shift;
    return largest_cc / sp_max(sp_abs(ratio), largest_cc / sp_allocation_data.motor_cc.max);
}

float sp_shift_told_cc(const sp_shift *shift, float motor_cc)
{
    (void)shift;
    return motor_cc;
}

#endif
