/* The safety monitor. It checks a controller's final outputs against the raw inputs, and replaces those that are unsafe.
 * It shares no code and no state with the controller. docs/design/safety.md has the hazards. In each sample:
 *
 *   sp_monitor_drive.c, or _alone.c   the inputs -> a demand; the outputs -> strokes, engine speed and brakes
 *   sp_monitor_sense.c                the sensors -> the speed, the load and the engine's headroom
 *   sp_monitor_rules.c                the envelope of that demand, and a finding for each rule that is broken
 *   sp_monitor.c                      a finding -> a reaction -> outputs of its own
 *
 * Speeds are the vehicle's, in km/h and positive forward. The ratio is the pump's displacement over the motor's.
 */
#ifndef SP_MONITOR_H
#define SP_MONITOR_H

#include "sp_drive_signals.h"
#include "sp_tuning_values.h"

#define SP_WAYS 2u /* forward, and reverse */

/* The most that the controls can be asking for. */
typedef struct {
    float kmh[SP_WAYS];
    float brake;      /* the driver's, as a share of full braking */
    float engine_rpm; /* the request may rise up to this */
    uint32_t excused; /* the rule that a calibration must break: it moves the motor at a crawl */
    bool may_park;    /* the parking switch has been on in one of three samples, */
    bool must_park;   /* and in all */
} sp_monitor_demand;

typedef struct {
    float pump;  /* a signed share of its stroke */
    float motor; /* a share of its largest displacement */
    float engine_rpm;
    uint32_t parking_brake;
    uint32_t service_brake;
} sp_monitor_outputs;

typedef struct {
    float asked_kmh;   /* the demand, falling as slowly as the vehicle may follow it */
    float ceiling_kmh; /* the same for the command, which also makes up for valve errors and leakage */
    float falling_s;   /* since the demand fell below the first of those */
    float unasked_m;   /* driven with no demand */
    float lead_ratio;  /* as far as the limits on acceleration let the swash plates be */
    float cruise_kmh;
} sp_monitor_way;

/* What outlasts a reset. It has no padding, and any bits are a value. */
typedef struct {
    sp_monitor_outputs last; /* as issued */
    uint32_t reaction;
    uint32_t findings;
    uint32_t alive_count;
} sp_monitor_kept;

typedef struct {
    sp_monitor_kept kept;
    uint32_t kept_seal;
    sp_tuning tuning; /* its own copy of the valves' currents, the pedals' curves and the speeds */
    uint32_t tuning_seal;
    sp_monitor_demand demand;
    sp_monitor_way ways[SP_WAYS];
    float pump; /* where swash plates as quick as the data sheet's are */
    float motor;
    float speed_kmh; /* these two as last read */
    float engine_rpm;
    float engine_rise_rpm; /* in a sample */
    float ramp_ratio;      /* of its own stop */
    uint32_t switches[2];  /* the last two samples, with a bit for each switch */
    uint32_t counts[2];    /* of the sensors' readings, and of the controls' */
    float silent_s[2];     /* for which each of those has stood still */
    float bad_s;
    float unseated_s;
    float speeding_s;
    float standing_s; /* since the vehicle should have stopped */
    float walking_s;  /* since the command has been at walking pace */
    float limited_s;
    bool engine_oversped;
    bool unlocked;
    bool awake; /* it has had a sample since key-on or a reset */
} sp_monitor;

/* Key-on, with the default tuning. */
void sp_monitor_init(sp_monitor *monitor);

/* After a reset: the same, but it keeps the last outputs and a latched reaction, unless those are damaged. */
void sp_monitor_resume(sp_monitor *monitor);

/* It takes a copy, unless a value is out of range. */
void sp_monitor_tune(sp_monitor *monitor, const sp_tuning *tuning);

/* Call one of these last in every sample: for the drive function, or for a controller that runs alone. */
void sp_monitor_drive_step(sp_monitor *monitor, const sp_drive_inputs *in, sp_drive_outputs *out);
void sp_monitor_alone_step(sp_monitor *monitor, const sp_measurement *in, sp_command *out);

#ifdef SP_SIMULATION
/* For a simulation that begins in motion, under this command. */
void sp_monitor_alone_start(sp_monitor *monitor, const sp_measurement *in, const sp_command *out);
#endif

#endif
