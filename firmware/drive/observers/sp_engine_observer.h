/* An observer with fixed gains on the third equation of sp_model.h. */
#ifndef SP_ENGINE_OBSERVER_H
#define SP_ENGINE_OBSERVER_H

#include "sp_model.h"

typedef struct {
    float speed; /* as last read */
    float rate;  /* of that, in a second */
    float set_point;
    float set_rate; /* of that, in a second */
    float modelled_speed;
    float torque;
    float boost;
    float held_torque;  /* an isochronous governor's integral action */
    float other_torque; /* working hydraulics, cold oil, and any error of the model */
    float available;    /* the most torque that the pump's flow may take */
    float absorbable;   /* and the most that it may give back */
#if !SP_PRESSURE_SENSOR /* for the pressure's estimator */
    float load;         /* on the engine, by its torque and its inertia, without the pump's drag */
    float held_rate;    /* the change of the integral action in a second */
    bool saturated;     /* the governor is at full load or has cut the fuel, so its integral action does not matter */
#endif
} sp_engine_observer;

typedef struct {
    float speed;
    float set_point;
    float pump_torque;    /* without its drag */
    bool pressure_failed; /* the pump's torque is then part of the other */
    bool speed_seen;
} sp_engine_sample;

/* On an engine that has been steady. */
void sp_engine_observer_start(sp_engine_observer *engine, const sp_engine_sample *sample);
void sp_engine_observer_step(sp_engine_observer *engine, const sp_engine_sample *sample);

/* Takes an error off an isochronous governor's modelled torque. */
static inline void sp_engine_observer_correct(sp_engine_observer *engine, float drift)
{
    engine->held_torque -= drift;
    engine->torque -= drift;
    engine->other_torque -= drift;
}

/* Where the governor will hold it under this torque. */
float sp_engine_governed_speed(const sp_engine_observer *engine, float torque);

/* Below this speed, the governor gives full load. */
float sp_engine_full_load_speed(const sp_engine_observer *engine);

/* It is above its set-point. */
bool sp_engine_is_driven(const sp_engine_observer *engine);

#endif
