/* What the supervisor asks of a vehicle. In each sample:
 *
 *   health -> observer -> demand -> limits -> ramp -> authority -> (law) or standstill -> requests to the ECU
 */
#ifndef SP_MACHINE_H
#define SP_MACHINE_H

#include "sp_eco.h"
#include "sp_handling.h"
#include "sp_health.h"
#include "sp_law.h"
#include "sp_ramp.h"
#include "sp_requests.h"
#include "sp_standstill.h"
#include "sp_wear.h"

/* Starts as all zero. */
typedef struct {
    sp_health health;
    sp_observer observer;
    sp_eco eco;
    sp_wear wear;
    sp_handling handling;
    sp_ramp ramp;
    sp_standstill standstill;
    float ramped_ratio;
    bool held_back;     /* a limit keeps the ramp behind the demand */
    float unbraked_rpm; /* the ramp, before the driver braked */
    bool was_braked;
    bool open_loop;
    bool observing;
    uint32_t dwell_left; /* samples, before eco mode may lower the set-point again */
    sp_requests requests;
} sp_machine;

/* Gives a machine that is all zero its default tuning. */
void sp_machine_init(sp_machine *machine, sp_pi_gains *gains);

/* On a machine that has been steady under the last command. The measurement must be in range. */
void sp_machine_take_over(sp_machine *machine, const sp_measurement *measurement, const sp_command *last);

/* Call it first in every sample. In the first after a reset, it lowers the kept command to what the vehicle's speed says
 * is left of it, and takes over which sensors had failed. */
void sp_machine_wake(sp_machine *machine, const sp_measurement *measurement, sp_command *last);

/* Call it next. Returns SP_STATUS_OK, or why the machine must stop. */
uint32_t sp_machine_check(sp_machine *machine, const sp_measurement *measurement, const sp_command *last);

static inline const sp_measurement *sp_machine_screened(const sp_machine *machine)
{
    return &machine->health.screened;
}

/* SP_STATUS_OK, or why no feedback can be trusted. */
static inline uint32_t sp_machine_must_limp(const sp_machine *machine)
{
    return sp_health_must_limp(&machine->health);
}

/* The demand is in neutral, and the vehicle has followed it. */
bool sp_machine_at_rest(const sp_machine *machine);

/* `command` arrives as the last one. Returns whether a law is to complete it, within the bounds set in `now`. */
bool sp_machine_drive(sp_machine *machine, const sp_law *law, sp_situation *now, sp_command *command);

/* A law is designed for oil of the usual temperature. What hotter oil leaks is added to its reference, and back to the
 * ratio that it sees: so its error stays true, and it makes up for that leakage at once. */
void sp_machine_feed_forward(const sp_machine *machine, sp_situation *now);

/* Moves the last command toward neutral. It holds the engine's set-point: handing that back could speed it up. */
void sp_machine_stop(sp_machine *machine, sp_command *command);

/* Call it last in every sample. */
void sp_machine_report(sp_machine *machine, const sp_measurement *measurement, sp_command *command);

#endif
