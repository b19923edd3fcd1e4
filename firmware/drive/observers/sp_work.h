/* What the vehicle is doing, as its limits see it. Forward is the way that it drives. */
#ifndef SP_WORK_H
#define SP_WORK_H

#include "sp_motion.h"
#include "sp_observer.h"

typedef struct {
    float direction;
    float ratio;       /* the size of the last command's */
    float speed_rpm;   /* the size of the ramped demand */
    float driving_bar; /* negative while it brakes */
    float lasting_bar; /* the same, without its swings */
    bool stopping;     /* the demand is in neutral, or beyond it */
    bool engine_seen;  /* its speed sensor has not failed */
    bool speeds_agree; /* the motor's reading is not in doubt */
} sp_work;

/* Between the two edges nothing moves, or the swash plates' play would make a limit hunt. */
static inline float sp_beyond_band(float headroom, float band)
{
    return (headroom >= 0.0f) ? headroom : sp_min(headroom + band, 0.0f);
}

static inline float sp_between(const sp_range *range, float share)
{
    return range->min + (share * (range->max - range->min));
}

static inline float sp_pump_torque_nm(float pressure_bar, sp_work work)
{
    const float pump_cc = sp_min(work.ratio * sp_allocation_data.motor_cc.max, sp_allocation_data.pump_cc.max);

    return sp_observer_data.nm_per_cc_bar * pump_cc * pressure_bar;
}

/* From 0 to 1. An engine that droops is driving, and one that does not is not, whatever the pressure reads. */
static inline float sp_engine_driving(const sp_observer *observer)
{
    return sp_clamp((observer->set_rpm - observer->pump_rpm) / sp_braking_data.driving_droop_rpm, 0.0f, 1.0f);
}

static inline float sp_slowing_rpm(const sp_observer *observer, sp_work work)
{
    return sp_max(-work.direction * observer->acceleration_rpm, 0.0f);
}

#endif
