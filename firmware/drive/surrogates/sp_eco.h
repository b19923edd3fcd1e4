/* Eco mode: the engine speed at which the surrogate finds the present work most efficient. It only gives advice. */
#ifndef SP_ECO_H
#define SP_ECO_H

#include "sp_eco_parameters.h"

typedef struct {
    float wanted_rpm; /* of the motor: the demand, as fast as the vehicle may follow it */
    float chosen_rpm;
    float best_rpm; /* so far in this sweep */
    float best_pct;
    uint32_t candidate;
} sp_eco;

void sp_eco_start(sp_eco *eco, const sp_measurement *measurement);

/* Returns the engine speed to aim for: the operator's, unless eco mode is on and `allowed`. */
float sp_eco_step(sp_eco *eco, const sp_measurement *measurement, float load_nm, bool allowed);

/* Sets the surrogates' estimates, for the displacements in `command`. */
void sp_eco_report(const sp_measurement *measurement, sp_command *command);

#endif
