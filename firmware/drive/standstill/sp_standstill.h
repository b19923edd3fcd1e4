/* At a stop the speed sensor is blind, and the valve's threshold is not known. So the law has no say there.
 *
 *   DRIVING --(no demand, and the command is near neutral)--> RELEASING, which ends in neutral
 *   RELEASING --(it rolls back)--> HOLDING --(the pressure falls away, or the parking brake holds)--> RELEASING
 *
 * It holds only while the speed and the pressure both say that a hill rolls it back. A demand leads to DRIVING.
 */
#ifndef SP_STANDSTILL_H
#define SP_STANDSTILL_H

#include "sp_observer.h"

typedef enum { SP_STANDSTILL_RELEASING, SP_STANDSTILL_HOLDING, SP_STANDSTILL_DRIVING } sp_standstill_state;

/* Starts as all zero. */
typedef struct {
    sp_standstill_state state;
    uint32_t rolling_for;
    float unrolled_pressure; /* as it began to roll */
} sp_standstill;

/* Whether a stop has brought the ratio so near to neutral that only the valve's errors and leakage are left of it. */
bool sp_standstill_reached(const sp_observer *observer, float ratio);

/* Returns the next ratio, per unit. */
float sp_standstill_step(sp_standstill *standstill, const sp_observer *observer, float ratio, bool may_hold);

#endif
