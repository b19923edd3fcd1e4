/* The safety monitor. It checks a controller's final outputs against the raw inputs, and replaces those that are unsafe.
 * It shares no code and no state with the controller. docs/safety.md has the hazards. In each sample:
 *
 *   sp_monitor_drive.c, or _alone.c   the inputs -> a demand; the outputs -> strokes, engine speed and brakes
 *   sp_monitor_rules.c                the envelope of that demand, and a finding for each rule that is broken
 *   sp_monitor.c                      a finding -> a reaction -> outputs of its own
 *
 * Speeds are the vehicle's, in km/h and positive forward. The ratio is the pump's displacement over the motor's.
 * The state has only 32-bit members, so that it has no padding and any bits are a value.
 */
#ifndef SP_MONITOR_H
#define SP_MONITOR_H

#include <stdbool.h>

#include "sp_drive_signals.h"
#include "sp_tuning_values.h"

#define SP_WAYS 2u /* forward, and reverse */

/* Each step includes those before it. The last two are latched until key-on. */
#define SP_REACTION_NONE 0u
#define SP_REACTION_LIMIT 1u /* this sample's outputs are held to the envelope */
#define SP_REACTION_STOP 2u  /* a ramp to neutral, whatever the controller says */
#define SP_REACTION_BRAKE 3u /* neutral, the engine at idle, the brakes, and no enable */

/* The most that the controls can be asking for. */
typedef struct {
    float kmh[SP_WAYS];
    float brake;        /* the driver's, as a share of full braking */
    float engine_rpm;   /* the request may rise up to this */
    uint32_t may_park;  /* the driver may want the parking brake, at any speed */
    uint32_t must_park; /* and surely does */
} sp_monitor_demand;

/* The sensors as they read, and what the interlock needs to know. */
typedef struct {
    float pressure_bar;
    float pump_rpm;
    float motor_rpm;
    uint32_t counts[2]; /* of the sensors' readings, and of the controls' */
    bool bad;           /* a control is out of range */
    bool abandoned;     /* the seat has been left */
    bool at_rest;       /* a driver is there, and asks for nothing */
} sp_monitor_inputs;

typedef struct {
    float pump;  /* the command, as a signed share of the largest, with the deadband in it */
    float motor; /* as a share of its largest displacement */
    float engine_rpm;
    uint32_t parking_brake;
    uint32_t service_brake;
} sp_monitor_outputs;

/* Where swash plates as quick as the data sheet's are, as shares of the largest displacements. */
typedef struct {
    float pump;
    float motor;
} sp_monitor_plates;

typedef struct {
    float asked_kmh[SP_WAYS];   /* the demand, falling as slowly as the vehicle may follow it */
    float ceiling_kmh[SP_WAYS]; /* the same for the command, which also makes up for valve errors and leakage */
    float falling_s[SP_WAYS];   /* since the demand fell below its envelope */
    float unasked_m[SP_WAYS];   /* the distance driven without a demand */
    float top;                  /* the ratio that the limits on acceleration and deceleration allow */
    float bottom;
    float speeding_s;
    float standing_s; /* since the vehicle should have stopped */
    float neutral_s;  /* since the pump has been near neutral */
    float speed_kmh;  /* these two as last read */
    float engine_rpm;
    float engine_rise_rpm;
} sp_monitor_envelope;

typedef struct {
    uint32_t unlocked;
    uint32_t counts[2];
    float silent_s[2];
    float bad_s;
} sp_monitor_interlock;

typedef struct {
    uint32_t switches[2]; /* the two samples before this one, with a bit for each switch */
    float unseated_s;
    float cruise_kmh[SP_WAYS];
} sp_monitor_cab;

typedef struct {
    sp_monitor_cab cab;
    sp_monitor_demand demand; /* of the last sample that had no bad control */
    sp_monitor_interlock interlock;
    sp_monitor_envelope envelope;
    sp_monitor_plates plates;
    sp_monitor_outputs last; /* as issued */
    uint32_t restarted;
    uint32_t reaction;
    uint32_t findings;
    float limited_s;
    float ratio; /* of its own ramp */
    uint32_t alive_count;
} sp_monitor_state;

typedef struct {
    sp_monitor_state state;
    uint32_t state_seal;  /* checked after a reset */
    sp_tuning tuning;     /* its own copy of the valves' currents, the pedals' curves and the speeds */
    uint32_t tuning_seal; /* checked in every sample */
} sp_monitor;

/* Key-on, with the default tuning. */
void sp_monitor_init(sp_monitor *monitor);

/* After a reset: the interlock shuts, and a latched reaction stays. If the state is damaged, it is a key-on. */
void sp_monitor_resume(sp_monitor *monitor);

/* It takes a copy, unless a value is out of range. */
void sp_monitor_tune(sp_monitor *monitor, const sp_tuning *tuning);

/* Call one of these last in every sample: for the drive function, or for a controller that runs alone. */
void sp_monitor_drive_step(sp_monitor *monitor, const sp_drive_inputs *inputs, sp_drive_outputs *outputs);
void sp_monitor_alone_step(sp_monitor *monitor, const sp_measurement *measurement, sp_command *command);

#ifdef SP_SIMULATION
/* For a simulation that begins in motion, under this command. */
void sp_monitor_alone_start(sp_monitor *monitor, const sp_measurement *measurement, const sp_command *command);
#endif

#endif
