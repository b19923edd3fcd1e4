/* Estimates of what no sensor gives, from screened readings. */
#ifndef SP_OBSERVER_H
#define SP_OBSERVER_H

#include "sp_parameters.h"

typedef struct {
    float motor_rpm;         /* the last reading */
    float acceleration_rpm;  /* the motor's gain in a sample */
    float load_nm;           /* what the ground puts on the motor, with acceleration taken out */
    float fresh_load_nm;     /* the same, with less lag and more noise */
    float load_dip_nm;       /* the furthest that this has been below the other of late, the way that it drives */
    float pressure_bar;      /* without its swings */
    float highest_bar;       /* the highest of late, while the pump drove */
    float fluidity;          /* of the oil: see sp_slip.h */
    float slowdown;          /* of the swash plates, by that oil */
    float pump_rpm;          /* without its noise */
    float pump_change_rpm;   /* in a sample */
    float sag_change_rpm;    /* the same while it is below its set-point, and so is not merely slowing down to it */
    float set_rpm;           /* the engine's set-point: eco mode's, or the lever's */
    float deepest_droop_rpm; /* the furthest below that it has been of late */
    float least_rpm;         /* an engine with torque in hand is no slower than this */
    float braking_rpm;       /* what of its recent rise above the set-point is left to brake the vehicle */
    float last_seen_rpm;     /* the last reading outside the sensor's blind spot */
    bool speed_vanished;     /* the motor's reading fell to zero at a stroke: a brake, a bank or a broken wire */
    float engine_rpm;        /* what ratios are worked out for: its speed by the time the swash plates have moved */
} sp_observer;

void sp_observer_start(sp_observer *observer, const sp_measurement *screened, const sp_command *last);
void sp_observer_step(sp_observer *observer, const sp_measurement *screened, const sp_command *last);

/* The set-point has been raised, and a slow engine would still be on its way there. */
bool sp_observer_revving(const sp_observer *observer);

#endif
