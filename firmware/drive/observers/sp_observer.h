/* The state of the model in sp_model.h, from screened readings. All is per unit, and positive forward. */
#ifndef SP_OBSERVER_H
#define SP_OBSERVER_H

#include "sp_driveline_filter.h"
#include "sp_pressure_estimator.h"

typedef struct {
    float fluidity; /* of the oil: see sp_slip.h */
    float slowdown; /* of the swash plates, by that oil */
    float pump;     /* the swash plates, behind their lags */
    float motor;
    float pressure; /* the last readings */
    float speed;
    float pump_torque;        /* by that pressure */
    float leakage;            /* with what a force-controlled pump loses while it drives */
    float lost_flow;          /* that part of it */
    float resistance;         /* load and friction, with the driver's brake */
    float lasting_resistance; /* without that brake, and without its quick changes */
    float lasting_other_torque;
    float blocked; /* from 0 to 1: the wheels stand under pressure */
    bool blind;    /* the readings are stale */
    bool pressure_failed;
    bool engine_failed; /* its speed has failed, or is stale */
    bool speed_failed;  /* of the engine or of the motor */
    bool speed_jumped;  /* these two as in sp_input_findings */
    bool speed_stuck;
    sp_driveline_filter driveline;
    sp_engine_observer engine;
#if !SP_PRESSURE_SENSOR
    sp_pressure_estimator estimator;
#endif
} sp_observer;

/* What the input checks have found. */
typedef struct {
    uint32_t failed_signals;
    bool speed_jumped; /* the motor's reading has made a step, which may not have failed it yet */
    bool speed_stuck;  /* that reading has stopped changing */
} sp_input_findings;

/* `brake` is the driver's, as a share of full braking. */
void sp_observer_start(sp_observer *observer, const sp_measurement *screened, const sp_command *last);
void sp_observer_step(sp_observer *observer, const sp_measurement *screened, const sp_command *last,
                      const sp_input_findings *findings, float brake);

/* The speed that the motor surely drives the engine at. */
float sp_observer_driven_engine(const sp_observer *observer);

static inline float sp_observer_motor_rpm(const sp_observer *observer)
{
    return observer->speed * sp_model_data.unit_speed_rpm;
}

static inline float sp_observer_pump_rpm(const sp_observer *observer)
{
    return observer->engine.speed * sp_model_data.rated_rpm;
}

/* Positive while the transmission drives the vehicle, and negative while it brakes. */
static inline float sp_observer_driving_pressure(const sp_observer *observer)
{
    return sp_direction(observer->speed) * observer->pressure;
}

/* Where the pump's swash plate is, once the pressure has pushed it back. */
static inline float sp_observer_loaded_pump(const sp_observer *observer)
{
    const float lost = sp_model_data.load_droop * observer->pressure;

    return sp_clamp(observer->pump - lost, sp_min(observer->pump, 0.0f), sp_max(observer->pump, 0.0f));
}

/* Whether the pressure's sensor says that the vehicle drives the engine with most of what that can absorb. */
static inline bool sp_observer_engine_brakes(const sp_observer *observer)
{
    return (SP_PRESSURE_SENSOR != 0) &&
           (observer->pump_torque < (-0.7f * sp_model_engine_braking(observer->engine.speed)));
}

/* Whether that, or the motor's speed, bears out an engine that reads as driven by the vehicle. */
static inline bool sp_observer_overrun_confirmed(const sp_observer *observer)
{
    const float swallowed = observer->motor * sp_abs(observer->speed) / observer->engine.speed;

    return sp_observer_engine_brakes(observer) ||
           ((swallowed + sp_model_data.valve_error) > (0.92f * sp_abs(observer->pump)));
}

/* With neither the pressure nor the engine's speed, no descent shows until the engine is at its limit. */
static inline bool sp_observer_misses_descents(const sp_observer *observer)
{
    return (SP_PRESSURE_SENSOR == 0) && observer->engine_failed;
}

/* From a command to a swash plate's answer. */
static inline float sp_observer_lag_s(const sp_observer *observer)
{
    const float slowdown = 1.0f + (sp_observer_data.cold_share * (observer->slowdown - 1.0f));

    return sp_model_data.dead_time_s + (sp_model_data.swash_lag_s * slowdown);
}

#endif
