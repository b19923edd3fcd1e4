/* What the controller asks of the brakes and the engine, when the swash plates are not enough.
 *
 *   the engine or the motor is near its limit; no sensor data on the move   the service brake
 *   the vehicle is faster than its command, or does not stand               that, and the engine to idle
 *   it is so much faster that only a valve can be the cause                 those, and a safe stop
 *   the engine is far past its limit; a runaway has opened the relief valve  the parking brake, to walking pace
 *   it stands; or it should, has had its time, and slows no further         the parking brake
 */
#ifndef SP_REQUESTS_H
#define SP_REQUESTS_H

#include "sp_parameters.h"

/* Speeds have no sign. */
typedef struct {
    float engine_rpm;
    float read_engine_rpm; /* as it reads, even beyond its range */
    float driven_rpm;      /* the least that the engine's speed can be, by both speeds */
    float motor_rpm;       /* as screened */
    float read_rpm;        /* the same as it reads, or 0 */
    float possible_rpm;    /* the most that the command gives, behind the slowest swash plates */
    float misread_rpm;     /* of that, what its own sensor has been shown to add */
    float slip_rpm;        /* that leakage adds to the command; negative while the pump drives */
    float flow_rpm;        /* that the command gives with no slip */
    float ramp_rpm;
    float set_rpm; /* the engine's set-point */
    bool told_to_stop;
    bool at_standstill; /* the law has no say */
    bool wound_up;      /* the tyres are, by a push that has not yet been let go */
    bool plates_back;   /* they have caught up with their command */
    bool relieving;
    bool blind;
    bool held_up; /* by the parking brake, while the ECU was away: cold swash plates may not be back yet */
    bool steady;  /* the reading does not change, and so may be stuck */
} sp_requests_situation;

/* Starts as all zero. */
typedef struct {
    uint32_t overspeed_count;
    uint32_t not_standing_for;
    uint32_t too_fast_for;
    uint32_t walking_for;
    uint32_t ended_for;
    uint32_t seized_for;
    float body_rpm;   /* the speed, falling no faster than a vehicle slides on locked wheels */
    float recent_rpm; /* that, a moment ago */
    bool runaway;     /* the speed reads far above the command */
    bool seized;      /* further than a sensor's gain explains */
    bool bursting;    /* the transmission cannot hold it, and no service brake has come */
    bool idling;
    bool parked;  /* it has stood, and nothing has been asked of it since */
    bool overdue; /* the parking brake is asked for whatever the speed reads */
} sp_requests;

void sp_requests_step(sp_requests *requests, const sp_requests_situation *now, sp_command *command);

#endif
