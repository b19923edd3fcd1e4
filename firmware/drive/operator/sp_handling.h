/* What the tuning and the drive function tell the supervisor, beside the demand. */
#ifndef SP_HANDLING_H
#define SP_HANDLING_H

#include "sp_goal.h"

/* Per unit. With the controller's own interface, all after `creep` stay zero. */
typedef struct {
    float driving_off; /* the four ramps */
    float slowing;
    float reversing;
    float inching;
    float lugging;
    float pressure_limit;
    float creep;          /* the most speed in limp-home, while the vehicle does not follow its command */
    bool operated;        /* the drive function works the parking brake */
    bool inched;          /* the inch pedal is pressed */
    float brake;          /* the driver's, as a share of full braking */
    float released_pedal; /* the share of the drive pedal's travel that is left */
    bool parking_brake;   /* it is asked for */
    float preload;        /* the pressure to build up against it */
} sp_handling;

/* Starts as all zero. */
typedef struct {
    float parking_brake; /* the share of its force that it has */
    float stalled;       /* from 0 to 1: the wheels have been blocked for a while */
    bool on_a_hill;      /* it has rolled back as its push was metered */
} sp_holding;

/* Call it in every sample. `requested` is the controller's own request for the parking brake. */
void sp_handling_observe(sp_holding *holding, const sp_handling *handling, const sp_observer *observer, bool requested);

/* For this speed, and the last command's ratio. */
sp_request sp_handling_request(const sp_handling *handling, const sp_holding *holding, const sp_observer *observer,
                               float speed, float ratio);

/* The samples by which the currents run ahead of a destroke, to make up for the swash plates' lag. */
float sp_handling_valve_lead(const sp_handling *handling, const sp_observer *observer);

#endif
