/* Changing the tuning. It is copied, so the caller's struct counts only when it is handed over. */
#ifndef SP_TUNING_H
#define SP_TUNING_H

#include "sp_supervisor.h"
#include "sp_tuning_values.h"

/* A refused tuning changes nothing. */
#define SP_TUNING_ACCEPTED 0u
#define SP_TUNING_OUT_OF_RANGE 1u /* or not a number */
#define SP_TUNING_NOT_AT_STANDSTILL 2u

/* Takes over the ramps, the limits and the gains, if all values are in range and the vehicle stands. */
uint32_t sp_tuning_offer(sp_supervisor *supervisor, const sp_tuning *tuning);

/* The same without the checks, at a start. */
void sp_tuning_apply(const sp_tuning *tuning, sp_machine *machine, sp_pi_gains *gains);

#ifdef SP_SIMULATION
/* For a simulation that has just taken over a machine in motion. Returns whether the tuning is in range. */
bool sp_tune_in_motion(sp_supervisor *supervisor, const sp_tuning *tuning);
#endif

#endif
