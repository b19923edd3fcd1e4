/* Whether a motor's speed that does not fit the command is a valve out of calibration, and not a failed sensor.
 * The reaction is the same, limp-home. Only the name differs, and so the part that a mechanic looks at. */
#ifndef SP_VALVE_CHECK_H
#define SP_VALVE_CHECK_H

#include "sp_health.h"
#include "sp_observer.h"

/* Starts as all zero. */
typedef struct {
    uint32_t agreed_for[2];  /* samples, forward and in reverse; once long enough, that coil is in calibration */
    uint32_t beyond_for;     /* the same for a difference that no threshold explains */
    bool on_a_doubtful_coil; /* when the speed last fitted */
} sp_valve_check;

/* Returns `failed_signals` with the right name in it. `motor_rpm` is as read. */
uint32_t sp_valve_check_step(sp_valve_check *check, const sp_health *health, const sp_observer *observer,
                             float motor_rpm, uint32_t failed_signals);

#endif
