/* At a stop the speed sensor is blind, and the valve's threshold is not known. So the law has no say there, and the
 * pump's command is moved directly.
 *
 *   DRIVING --(the ramp is at neutral)--> RELEASING --(neutral)--> NEUTRAL
 *   RELEASING, NEUTRAL --(it rolls back)--> HOLDING --(the pressure falls away, or neutral)--> RELEASING
 *
 * It holds only while the speed and the pressure both say that a hill rolls it back. From any state, a demand leads to
 * DRIVING.
 */
#ifndef SP_STANDSTILL_H
#define SP_STANDSTILL_H

#include "sp_observer.h"

typedef enum {
    SP_STANDSTILL_NEUTRAL,
    SP_STANDSTILL_HOLDING,
    SP_STANDSTILL_DRIVING,
    SP_STANDSTILL_RELEASING
} sp_standstill_state;

/* Starts as all zero, in neutral. */
typedef struct {
    sp_standstill_state state;
    uint32_t stopped_for;
} sp_standstill;

/* Moves the last command on by a sample. `lasting_leakage` is that of sp_authority.h; with 0, it does not hold. */
void sp_standstill_step(sp_standstill *standstill, const sp_observer *observer, float pressure_bar,
                        float lasting_leakage, sp_command *command);

#endif
