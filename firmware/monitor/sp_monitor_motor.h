/* All that differs between the two kinds of motor. A proportional motor is told its displacement. A two-position motor is
 * told an end, and travels there while the pump makes up for it. */
#ifndef SP_MONITOR_MOTOR_H
#define SP_MONITOR_MOTOR_H

#include "sp_monitor_rules.h"

#if SP_TWO_POSITION_MOTOR

#define SP_SHIFT_SHARE 1.35f   /* on the command's envelope: the pump begins a shift before the motor does */
#define SP_LAGGING_SHARE 0.67f /* of its travel, that the motor may lack in cold oil */
#define SP_CRAWL_SHARE 0.15f   /* of the pump's stroke: below this, the motor must be on its way to its large end */
#define SP_STOPPING_SHARE 0.5f /* of the same: below this, the monitor's own outputs send it there */

/* The ratio that these outputs ask for. */
static inline float sp_monitor_commanded(const sp_monitor *monitor, const sp_monitor_outputs *outputs)
{
    return sp_monitor_ratio(outputs->pump, monitor->motor);
}

/* The displacement that valve errors and leakage are divided by. */
static inline float sp_monitor_leaking_motor(const sp_monitor *monitor, const sp_monitor_sample *now)
{
    (void)now;
    return monitor->motor;
}

/* The displacement that the motor must have, or be on its way to. */
static inline float sp_monitor_due_motor(const sp_monitor_sample *now, float commanded)
{
    (void)commanded;
    return (sp_size(now->ratio) < (SP_CRAWL_SHARE * sp_monitor_data.knee)) ? 1.0f : 0.0f;
}

/* The share of the ratio's change in this sample that a cold motor may lack. It is positive in a shift up. */
static inline float sp_monitor_shift_doubt(const sp_monitor *monitor, float oil_c)
{
    const float travel = sp_monitor_moved(monitor->motor, monitor->kept.last.motor, sp_monitor_data.motor_step) -
                         monitor->motor;

    return (oil_c < SP_COOL_C) ? (-SP_LAGGING_SHARE * travel / monitor->motor) : 0.0f;
}

static inline bool sp_monitor_shifting_down(const sp_monitor *monitor)
{
    return monitor->kept.last.motor > (SP_WITNESS_SHARE * monitor->motor);
}

/* What a motor that was `told` one displacement is told in order to stay at another. */
static inline float sp_monitor_held_motor(float told, float displacement)
{
    (void)displacement;
    return told;
}

/* Takes the monitor's `own` outputs to this ratio. */
static inline void sp_monitor_stroke(const sp_monitor *monitor, float ratio, sp_monitor_outputs *own)
{
    own->motor = (sp_size(ratio) < (SP_STOPPING_SHARE * sp_monitor_data.knee)) ? 1.0f : own->motor;
    own->pump = sp_bounded(ratio * monitor->motor / sp_monitor_data.knee, -1.0f, 1.0f);
}

#else

#define SP_SHIFT_SHARE 1.0f

static inline float sp_monitor_commanded(const sp_monitor *monitor, const sp_monitor_outputs *outputs)
{
    (void)monitor;
    return sp_monitor_ratio(outputs->pump, outputs->motor);
}

static inline float sp_monitor_leaking_motor(const sp_monitor *monitor, const sp_monitor_sample *now)
{
    (void)monitor;
    return sp_monitor_scheduled_motor(now->ratio);
}

static inline float sp_monitor_due_motor(const sp_monitor_sample *now, float commanded)
{
    (void)now;
    return sp_monitor_scheduled_motor(commanded);
}

static inline float sp_monitor_shift_doubt(const sp_monitor *monitor, float oil_c)
{
    (void)monitor;
    (void)oil_c;
    return 0.0f;
}

static inline bool sp_monitor_shifting_down(const sp_monitor *monitor)
{
    (void)monitor;
    return false;
}

static inline float sp_monitor_held_motor(float told, float displacement)
{
    (void)told;
    return displacement;
}

/* While the motor is on its way to its schedule, the pump makes up for it. */
static inline void sp_monitor_stroke(const sp_monitor *monitor, float ratio, sp_monitor_outputs *own)
{
    const sp_monitor_parameters *sheet = &sp_monitor_data;
    const float scheduled = sp_greater(sp_monitor_scheduled_motor(ratio), sheet->least_motor);

    (void)monitor;
    own->motor = sp_bounded(scheduled, own->motor - sheet->motor_step, own->motor + sheet->motor_step);
    own->pump = sp_bounded(ratio * own->motor / sheet->knee, -1.0f, 1.0f);
}

#endif

#endif
