/* What the monitor's own files share. */
#ifndef SP_MONITOR_RULES_H
#define SP_MONITOR_RULES_H

#include "sp_monitor.h"
#include "sp_monitor_numbers.h"
#include "sp_monitor_parameters.h"

#define SP_WITNESS_SHARE 1.15f /* on one speed as another tells it, for valve errors and leakage */
#define SP_SLOWING_SHARE 0.25f /* of the limit on deceleration: the least that counts as slowing down */
#define SP_COOL_C 20.0f        /* colder oil is allowed as much leakage as this, and may slow a shift */

/* The sensors as they read, and what the interlock needs to know of the controls. */
typedef struct {
    float pressure_bar;
    float pump_rpm;
    float motor_rpm;
    float oil_c;
    uint32_t counts[2];
    bool bad; /* a control is out of range */
    bool unseated;
    bool at_rest; /* a driver is there, and asks for nothing */
} sp_monitor_inputs;

/* A sample as the rules see it. */
typedef struct {
    float ratio;         /* of the swash plates */
    float kmh_per_ratio; /* at the engine's speed */
    float matching;      /* the ratio that gives the speed which is read; 0 if none is */
    float pressure;      /* as a share of the relief valve's; 0 if it is not read */
    float load;          /* its size; 1 if it is not read */
    float slip_kmh;      /* what leakage may take at the relief pressure */
    float absorbed_kmh;  /* what the engine's braking takes off the speed in a sample, at about rated speed */
    float headroom;      /* of the engine, as it soon will be: 1 at about rated speed, and 0 near its limit */
    float shift_doubt;   /* share of the ratio's rise in a sample that a cold two-position motor may lack */
    bool speed_read;
    bool overrun;   /* the vehicle is fast enough to be what drives the engine */
    bool overspeed; /* both speeds say that the engine or the motor is at its limit */
    bool strained;  /* the pump drives against something that would slow the vehicle at once */
    bool may_park;  /* it is slow; or it should have been for a while, and nothing else will stop it */
    float most_ratio[SP_WAYS];
    float most_engine_rpm;
} sp_monitor_sample;

static inline float sp_monitor_ratio(float pump, float motor)
{
    return sp_monitor_data.knee * pump / motor;
}

/* The pump is stroked first, and then the motor. */
static inline float sp_monitor_scheduled_motor(float ratio)
{
    return sp_monitor_data.knee / sp_greater(sp_size(ratio), sp_monitor_data.knee);
}

/* A swash plate, one sample later. */
static inline float sp_monitor_moved(float plate, float command, float step)
{
    return plate + sp_bounded(sp_monitor_data.plate_gain * (command - plate), -step, step);
}

/* sp_monitor_sense.c. */
void sp_monitor_sense(sp_monitor *monitor, const sp_monitor_inputs *inputs, sp_monitor_sample *now);

/* sp_monitor_rules.c. It returns the findings, and sets the bounds in `now`. */
uint32_t sp_monitor_check(sp_monitor *monitor, sp_monitor_sample *now, const sp_monitor_outputs *outputs);

/* sp_monitor.c. `findings` are those about the outputs' form; with SP_FINDING_OUTPUT, `outputs` is not read.
 * It sets the monitor's part of the command, and returns whether `kept.last` is to be issued in place of `outputs`. */
bool sp_monitor_step(sp_monitor *monitor, const sp_monitor_inputs *inputs, uint32_t findings,
                     const sp_monitor_outputs *outputs, sp_command *command);

/* A sum is finite only if all of its terms are. */
static inline float sp_monitor_sum(const sp_command *command)
{
    return command->pump_cc + command->motor_cc + command->engine_set_rpm + command->leakage_l_min +
           command->estimated_efficiency_pct + command->ratio_target + command->integral + command->wear_pct;
}

#endif
