/* From displacements to the currents of the three coils. */
#ifndef SP_VALVES_H
#define SP_VALVES_H

#include "sp_drive_signals.h"
#include "sp_tuning_values.h"

/* Sets the three currents from `outputs->command`. At least one of the pump's is exactly zero.
 *
 * While a swash plate is on its way back, its current runs ahead by `lead_samples` of that way. The other arguments are
 * the last command's. */
void sp_valves_currents(const sp_tuning *tuning, float lead_samples, float last_pump_cc, float last_motor_cc,
                        sp_drive_outputs *outputs);

#endif
