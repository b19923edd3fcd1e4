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
    float held_torque;      /* an isochronous governor's integral action */
    float forgotten_torque; /* by which that has been lowered, for want of a pressure sensor */
    bool descending;        /* with no pressure sensor: since the fuel was cut, the pump has driven the engine */
    float other_torque;     /* working hydraulics, cold oil, and any error of the model */
    float available;        /* the most torque that the pump's flow may take */
    float absorbable;       /* and the most that it may give back */
} sp_engine_observer;

typedef struct {
    float speed;
    float set_point;
    float pump_torque;    /* without its drag */
    float stroke;         /* of the pump, either way */
    bool pressure_failed; /* the pump's torque is then part of the other */
    bool speed_seen;
} sp_engine_sample;

/* On an engine that has been steady. */
void sp_engine_observer_start(sp_engine_observer *engine, const sp_engine_sample *sample);
void sp_engine_observer_step(sp_engine_observer *engine, const sp_engine_sample *sample);

/* Where the governor will hold it under this torque. */
float sp_engine_governed_speed(const sp_engine_observer *engine, float torque);

/* Below this speed, the governor gives full load. */
float sp_engine_full_load_speed(const sp_engine_observer *engine);

/* It is above its set-point. */
bool sp_engine_is_driven(const sp_engine_observer *engine);

#endif
