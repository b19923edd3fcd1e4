/* What the tuning and the drive function tell the supervisor, beside the demand. None of it can speed the vehicle up. */
#ifndef SP_HANDLING_H
#define SP_HANDLING_H

#include "sp_work.h"

/* With the controller's own interface, all but the first two stay zero. */
typedef struct {
    sp_steps ramp_shares; /* of the steepest ramps */
    float creep_rpm;      /* the most in limp-home, while the vehicle does not follow its command */
    bool destroking;      /* the driver brakes or inches */
    float braking_rpm;    /* what the brakes take off the speed in a sample */
    bool parked;          /* the parking brake holds, so the pump need not */
    float preload_bar;    /* to build up against that brake */
} sp_handling;

/* Of the ramps, for a law that wants this share of them. */
sp_steps sp_handling_shares(const sp_handling *handling, float law_share, bool limping);

/* The limits, with the ramp forced down toward the demand while the driver brakes or inches. */
sp_steps sp_handling_destroke(const sp_handling *handling, const sp_observer *observer, sp_work work, sp_steps limits,
                              float wanted_rpm);

/* The samples by which the currents run ahead of a destroke, to make up for the swash plates' lag. */
float sp_handling_valve_lead(const sp_handling *handling, const sp_observer *observer);

/* At a standstill: the pump's command, given the last and the hill hold's. */
float sp_handling_stand(const sp_handling *handling, const sp_observer *observer, float pressure_bar, float last_cc,
                        float hold_cc);

/* The leakage that the hill hold may make up for. With none, it lets go. */
float sp_handling_held_leakage(const sp_handling *handling, float leakage);

#endif
