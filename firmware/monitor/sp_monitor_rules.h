/* What the monitor's own files share. */
#ifndef SP_MONITOR_RULES_H
#define SP_MONITOR_RULES_H

#include "sp_monitor.h"
#include "sp_monitor_numbers.h"
#include "sp_monitor_parameters.h"

#define SP_WALKING_KMH 3.0f /* up to this, the parking brake is no hazard */
#define SP_NEUTRAL_S 1.0f   /* a vehicle that is still faster, this long after neutral, has no other way to stop */

/* A sample as the rules see it. */
typedef struct {
    float speed_kmh; /* as read; or as commanded, if it cannot be read */
    bool speed_read;
    bool slowing;
    float kmh_per_ratio; /* at the engine's speed */
    float pressure;      /* as a share of the relief pressure */
    bool pressure_read;
    float headroom;  /* of the engine, as it soon will be: 1 at about rated speed, and 0 near its limit */
    bool overrun;    /* both speeds say that the vehicle drives the engine */
    bool overspeed;  /* and that the engine or the motor is at its limit */
    bool speeding;   /* the vehicle is too fast, and so is its command */
    float low_ratio; /* the rest are the bounds on this sample's outputs: these two by the rates, */
    float high_ratio;
    float most_ratio[SP_WAYS]; /* and these by the speed */
    float most_engine_rpm;
} sp_monitor_sample;

static inline float sp_monitor_ratio(sp_monitor_plates plates)
{
    return sp_monitor_data.knee * plates.pump / plates.motor;
}

/* What is left of the pump's command beyond its deadband. */
static inline float sp_monitor_stroke(float command)
{
    const float deadband = sp_monitor_data.deadband;

    return (command - sp_bounded(command, -deadband, deadband)) / (1.0f - deadband);
}

/* sp_monitor_rules.c. The first is where the plates get to in a sample, and the last returns the findings. */
sp_monitor_plates sp_monitor_moved(sp_monitor_plates plates, const sp_monitor_outputs *outputs);
float sp_monitor_slowing_kmh(const sp_monitor_sample *now, float headroom);
sp_monitor_sample sp_monitor_sense(sp_monitor_state *state, const sp_monitor_inputs *inputs);
uint32_t sp_monitor_check(sp_monitor_state *state, sp_monitor_sample *now, const sp_monitor_outputs *outputs);

/* sp_monitor.c. `findings` are those about the outputs' form; with SP_FINDING_OUTPUT, `outputs` is not read.
 * Returns whether it has replaced `outputs`. Either way it sets the monitor's part of the command. */
bool sp_monitor_step(sp_monitor *monitor, const sp_monitor_inputs *inputs, uint32_t findings,
                     sp_monitor_outputs *outputs, sp_command *command);

/* Each of a command's floats is finite. */
bool sp_monitor_finite_command(const sp_command *command);

#endif
