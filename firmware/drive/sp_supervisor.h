/* The supervisor around every control law. In each sample: the machine's checks and limits, the law, the output limits.
 *
 *   RUNNING --(the law fails: pi; a sensor fails: open loop)--> FALLBACK --(at rest, sensors sound)--> RUNNING
 *   either  --(a fault)--> STOPPING --(neutral reached)--> STOPPED --(no fault, demand in neutral)--> RUNNING
 */
#ifndef SP_SUPERVISOR_H
#define SP_SUPERVISOR_H

#include "sp_machine.h"
#include "sp_pi.h"

typedef struct {
    sp_command last; /* holds the mode and the status */
    uint32_t seal;   /* of `last`, so that it can be trusted after a reset */
    float dither_cc; /* what the pump was told, less the command in `last` */
    sp_machine machine;
    sp_situation situation;
    sp_pi_memory fallback;
    bool in_the_loop; /* a law gave the last command */
    uint32_t at_rest_for;
    uint32_t divergence;
} sp_supervisor;

/* Key-on: in neutral until the inputs are sound and the demand has been in neutral. */
void sp_supervisor_init(sp_supervisor *supervisor);

/* After a reset that has left the struct in memory: a ramp from the last command to neutral, and then as at key-on.
 * If the last command is not intact, it is a key-on, and false is returned. */
bool sp_supervisor_resume(sp_supervisor *supervisor);

void sp_supervisor_step(sp_supervisor *supervisor, const sp_law *law, void *memory, const sp_measurement *given,
                        sp_command *command);

#ifdef SP_SIMULATION
/* Takes over a machine in motion, which no vehicle may do. With a measurement that is out of range it is a reset, at
 * which the struct is lost if the command is all zero. */
void sp_supervisor_start(sp_supervisor *supervisor, const sp_law *law, void *memory, const sp_measurement *measurement,
                         const sp_command *command);
#endif

#endif
