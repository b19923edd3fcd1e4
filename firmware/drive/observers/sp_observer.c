#include "sp_observer.h"

#include "sp_allocation.h"
#include "sp_slip.h"

#define VALVE_GAIN 1.05f    /* the most of an ordinary valve */
#define WORN_GAIN 0.9f      /* the least, of an ordinary pump */
#define TELLING_STROKE 0.2f /* with less, the motor says little of the engine */
#define SWING_SHARE 0.1f    /* of the stroke, by which the motor may lag as the vehicle gets under way */
#define OVERRUN_DOUBT 0.1f  /* by which the engine may be faster than the motor surely drives it */
#define OIL_S 10.0f         /* oil warms slowly, so a faster change is a fault of its sensor */
#define SOFTENING_S 0.3f    /* keeps the limits from jumping as a force-controlled pump goes from braking to driving */

static const sp_model_parameters *const model = &sp_model_data;
static const sp_observer_parameters *const parameters = &sp_observer_data;

static float commanded_motor(const sp_command *last)
{
    return last->motor_cc / sp_allocation_data.motor_cc.max;
}

static float commanded_pump(const sp_command *last)
{
    return sp_allocation_ratio(last) * model->per_knee * commanded_motor(last);
}

/* To the circuit, that lost stroke is more leakage. */
static float lost_flow_per_pressure(const sp_observer *observer, float engine)
{
    return ((observer->pump * observer->pressure) > 0.0f) ? (model->load_droop * engine) : 0.0f;
}

/* Sets the readings, and returns the engine's. */
static sp_engine_sample take_readings(sp_observer *observer, const sp_measurement *screened, const sp_command *last)
{
    const float set_rpm = (last->engine_set_rpm > 0.0f) ? last->engine_set_rpm : screened->engine_demand_rpm;

    observer->pressure = screened->pressure_bar / model->relief_bar;
    observer->speed = screened->motor_rpm / model->unit_speed_rpm;
    observer->pump_torque = model->pump_torque * sp_observer_loaded_pump(observer) * observer->pressure;
    return (sp_engine_sample){.speed = sp_max(screened->pump_rpm / model->rated_rpm, model->stall),
                              .set_point = sp_max(set_rpm / model->rated_rpm, model->idle),
                              .pump_torque = observer->pump_torque,
                              .speed_seen = true};
}

/* From -1 to 1: the way that friction acts against. */
static float sliding(const sp_observer *observer)
{
    return sp_clamp(observer->speed / model->creep_speed, -1.0f, 1.0f);
}

void sp_observer_start(sp_observer *observer, const sp_measurement *screened, const sp_command *last)
{
    *observer = (sp_observer){.fluidity = sp_slip_fluidity(screened->oil_temperature_c),
                              .slowdown = sp_model_slowdown(screened->oil_temperature_c),
                              .pump = commanded_pump(last),
                              .motor = commanded_motor(last)};
    const sp_engine_sample engine = take_readings(observer, screened, last);

    observer->lost_flow = lost_flow_per_pressure(observer, engine.speed);
    observer->leakage = sp_model_leakage(observer->fluidity, engine.speed, observer->speed) + observer->lost_flow;
    observer->resistance = observer->motor * observer->pressure;
    observer->lasting_resistance = observer->resistance;
    const sp_driveline_sample driveline = {.pump_flow = observer->pump * engine.speed,
                                           .motor = observer->motor,
                                           .leakage = observer->leakage,
                                           .friction = model->rolling * sliding(observer),
                                           .pressure = observer->pressure,
                                           .speed = observer->speed};

    sp_driveline_filter_start(&observer->driveline, &driveline);
    sp_engine_observer_start(&observer->engine, &engine);
#if !SP_PRESSURE_SENSOR
    sp_pressure_estimator_start(&observer->estimator, observer->pressure);
#endif
}

static void move_swash_plates(sp_observer *observer, const sp_command *last)
{
    const float lag_s = sp_observer_lag_s(observer);
    const float gain = sp_min(SP_SAMPLE_TIME_S / (lag_s + (0.5f * SP_SAMPLE_TIME_S)), 1.0f);
    const float moving_s = SP_SAMPLE_TIME_S * (model->dead_time_s + model->swash_lag_s) / lag_s;
    const float pump_step = moving_s * model->pump_rate;
    const float motor_step = moving_s * model->motor_rate;

    observer->pump += sp_clamp(gain * (commanded_pump(last) - observer->pump), -pump_step, pump_step);
    observer->motor += sp_clamp(gain * (commanded_motor(last) - observer->motor), -motor_step, motor_step);
}

float sp_observer_driven_engine(const sp_observer *observer)
{
    /* An estimated pressure may miss a descent. The smaller the stroke, the more it takes to drive the engine. */
    const float pressure = (SP_PRESSURE_SENSOR != 0) ? sp_abs(observer->pressure)
                                                     : sp_share(1.0f - sp_abs(observer->pump));

    return observer->motor * sp_abs(observer->speed) /
           ((VALVE_GAIN * sp_abs(observer->pump)) + model->valve_error + (observer->leakage * pressure));
}

/* Without its sensor, the motor's speed shows an engine that a descent drives, and one that a load lugs. */
static float unseen_engine(const sp_observer *observer, float expected)
{
    const float braking = sp_share(-observer->pump_torque / sp_model_engine_braking(expected));
    const float driving = sp_share(sp_observer_driving_pressure(observer) / SP_LOADED);
    /* A seized swash plate outruns its command too, but only a pump that brakes drives the engine. */
    const float coupled = (SP_PRESSURE_SENSOR != 0) ? sp_share(2.0f * braking) : (1.0f - driving);
    const float least = (1.0f + (OVERRUN_DOUBT * braking)) * coupled * sp_observer_driven_engine(observer);
    const float pumping = (WORN_GAIN * sp_abs(observer->pump)) - model->valve_error;
    const float flow = (observer->motor * sp_abs(observer->speed)) + (SWING_SHARE * expected * (1.0f - pumping)) +
                       (sp_limits_data.leakage_factor * observer->leakage * sp_abs(observer->pressure));
    const bool telling = (pumping > TELLING_STROKE) && (sp_abs(observer->pressure) < SP_RELIEVING);

    return sp_max(telling ? sp_clamp(flow / pumping, model->stall, expected) : expected, least);
}

/* A reversal passes through a standstill under pressure too, so this takes a moment to rise. */
static void observe_blocking(sp_observer *observer)
{
    const float standing = sp_share(1.5f - (sp_abs(observer->speed) / parameters->blocked_speed));
    const float blocked = standing * sp_share((sp_abs(observer->pressure) / parameters->blocked_pressure) - 1.0f);

    sp_filter(&observer->blocked, blocked, sp_lag_gain(parameters->blocked_s));
}

void sp_observer_step(sp_observer *observer, const sp_measurement *screened, const sp_command *last,
                      const sp_input_findings *findings, float brake)
{
    const uint32_t failed_signals = findings->failed_signals;
    const float *estimate = observer->driveline.estimate;
    const float speed_before = observer->speed;
    const float pump_before = observer->pump;
    const float motor_before = observer->motor;
    const float flow_before = observer->pump * observer->engine.speed;
    const float acceleration = ((motor_before * estimate[SP_PRESSURE]) - observer->resistance) / model->vehicle_time_s;
    const float lasting_gain = sp_lag_gain(parameters->lasting_s);

    sp_filter(&observer->fluidity, sp_slip_fluidity(screened->oil_temperature_c), sp_lag_gain(OIL_S));
    sp_filter(&observer->slowdown, sp_model_slowdown(screened->oil_temperature_c), sp_lag_gain(OIL_S));
    move_swash_plates(observer, last);
    sp_engine_sample engine = take_readings(observer, screened, last);

    engine.speed_seen = (failed_signals & (SP_FAILED_PUMP_SPEED | SP_FAILED_SENSOR_COUNT)) == 0u;
    if (!engine.speed_seen) {
        engine.speed = unseen_engine(observer, engine.speed);
    }
    observer->speed_jumped = findings->speed_jumped;
    observer->speed_stuck = findings->speed_stuck;
    observer->engine_failed = !engine.speed_seen;
    observer->speed_failed = (failed_signals & (SP_FAILED_PUMP_SPEED | SP_FAILED_MOTOR_SPEED)) != 0u;
    observer->blind = (failed_signals & SP_FAILED_SENSOR_COUNT) != 0u;
    observer->pressure_failed = (failed_signals & SP_FAILED_PRESSURE) != 0u;
    engine.pressure_failed = observer->pressure_failed;
    sp_engine_observer_step(&observer->engine, &engine);
    observe_blocking(observer);
    const float leakage = sp_model_leakage(observer->fluidity, engine.speed, observer->speed);
    const float lost_flow = lost_flow_per_pressure(observer, engine.speed);

    sp_filter(&observer->lost_flow, lost_flow, sp_lag_gain(SOFTENING_S));
    observer->leakage = leakage + observer->lost_flow;
    const float rolling = model->rolling * sliding(observer);
    const sp_driveline_sample driveline = {
        .pump_flow = 0.5f * (flow_before + (observer->pump * engine.speed)),
        .motor = 0.5f * (motor_before + observer->motor),
        .leakage = leakage + lost_flow,
        .friction = rolling + (brake * model->service_brake * sliding(observer)),
        .stroked = observer->pump - pump_before,
        .coldness = 1.0f + (parameters->cold_noise * (observer->slowdown - 1.0f)),
        .blocked = observer->blocked,
        .pressure = observer->pressure,
        .speed = observer->speed + (model->speed_lag_s * acceleration),
        .speed_change = observer->speed - speed_before,
        .pressure_seen = (failed_signals & (SP_FAILED_PRESSURE | SP_FAILED_SENSOR_COUNT)) == 0u,
        .speed_seen = (failed_signals & (SP_FAILED_MOTOR_SPEED | SP_FAILED_SENSOR_COUNT)) == 0u};

    sp_driveline_filter_step(&observer->driveline, &driveline);
#if !SP_PRESSURE_SENSOR
    const sp_estimator_sample balances = {.pump = observer->pump,
                                          .motor = observer->motor,
                                          .stroked = driveline.stroked,
                                          .slowdown = observer->slowdown,
                                          .speed = observer->speed,
                                          .leakage = leakage,
                                          .speed_seen = driveline.speed_seen,
                                          .engine_seen = engine.speed_seen};

    sp_pressure_estimator_step(&observer->estimator, &balances, &observer->engine);
#endif
    observer->resistance = estimate[SP_LOAD] + driveline.friction;
    sp_filter(&observer->lasting_resistance, estimate[SP_LOAD] + rolling, lasting_gain);
    sp_filter(&observer->lasting_other_torque, observer->engine.other_torque, lasting_gain);
}
