/* What the supervisor asks of a vehicle. In each sample:
 *
 *   health -> observer -> goal -> (law), ramp or standstill -> limits -> allocation -> requests to the ECU
 */
#ifndef SP_MACHINE_H
#define SP_MACHINE_H

#include "sp_fitted.h"
#include "sp_handling.h"
#include "sp_health.h"
#include "sp_law.h"
#include "sp_limits.h"
#include "sp_requests.h"
#include "sp_set_point.h"
#include "sp_shift.h"
#include "sp_standstill.h"
#include "sp_wear.h"

/* Starts as all zero. */
typedef struct {
    sp_health health;
    sp_observer observer;
    sp_set_point set_point;
    sp_wear wear;
    sp_handling handling;
    sp_holding holding;
    sp_limits limits;
    sp_standstill standstill;
    float ratio;         /* of the last command, per unit */
    float rate;          /* its change in a second */
    float wanted_rate;   /* by the law, before the limits */
    float dither_dip;    /* by which the valves were last told less than the ratio */
    float commanded_rpm; /* the motor's speed that the ratio gives; 0 at a standstill */
    bool observing;
    bool held_up; /* the parking brake has been slowing it while the ECU was away */
    sp_requests requests;
    sp_shift shift;
} sp_machine;

/* Gives a machine that is all zero its default tuning. */
void sp_machine_init(sp_machine *machine, sp_pi_gains *gains);

/* On a machine that has been steady under the last command. The measurement must be in range. */
void sp_machine_take_over(sp_machine *machine, sp_situation *now, const sp_measurement *measurement,
                          const sp_command *last);

/* With a stand-in for each sensor that is not fitted. */
static inline sp_measurement sp_machine_measurement(const sp_machine *machine, const sp_measurement *given,
                                                    const sp_command *last)
{
    return sp_fitted_measurement(given, &machine->health, &machine->observer, last);
}

/* Once the command has been kept: a motor that has only two positions is told one of them, and a pump that pushes
 * against blocked wheels is dithered. */
void sp_machine_tell_the_valves(sp_machine *machine, sp_command *command);

/* Call it first in every sample. In the first after a reset, it lowers the kept command to what the vehicle's speed says
 * is left of it, and takes over which sensors had failed. */
void sp_machine_wake(sp_machine *machine, const sp_measurement *measurement, sp_command *last);

/* Call it next. Returns SP_STATUS_OK, or why the machine must stop. */
uint32_t sp_machine_check(sp_machine *machine, const sp_measurement *measurement, const sp_command *last);

/* SP_STATUS_OK, or why no feedback can be trusted. */
static inline uint32_t sp_machine_must_limp(const sp_machine *machine)
{
    return sp_health_must_limp(&machine->health);
}

/* The demand is in neutral, and the vehicle has followed it. */
bool sp_machine_at_rest(const sp_machine *machine);

/* `command` arrives as the last one. Returns whether a law is to complete it, from what is set in `now`. */
bool sp_machine_drive(sp_machine *machine, sp_situation *now, sp_command *command);

/* Whether a law leaves a large error of the speed alone, though no constraint is near. */
bool sp_machine_error_neglected(const sp_situation *now, const float *wanted);

/* Completes the command with what a law wants, within the limits. What is not a number counts as no change. */
void sp_machine_issue(sp_machine *machine, const sp_situation *now, const float *wanted, sp_command *command);

/* Moves the last command toward neutral. It holds the engine's set-point: handing that back could speed it up. */
void sp_machine_stop(sp_machine *machine, sp_command *command);

/* Call it last in every sample. */
void sp_machine_report(sp_machine *machine, const sp_measurement *measurement, sp_command *command);

#endif
