/* What the driver asks for, as a speed of the motor; and the engine's set-point in eco mode. */
#ifndef SP_DEMAND_H
#define SP_DEMAND_H

#include "sp_parameters.h"

bool sp_demand_in_neutral(const sp_measurement *screened);

/* Within what the motor may do. */
float sp_demand_motor_rpm(const sp_measurement *screened, float engine_rpm);

/* Never above the lever's. Also when eco mode is switched off, the engine is handed back gradually. */
float sp_demand_engine_set_rpm(const sp_measurement *screened, float wanted_rpm, float last_rpm);

#endif
