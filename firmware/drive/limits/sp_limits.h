/* How fast the vehicle's speed may change: the least of what the engine, the circuit and the swash plates allow. */
#ifndef SP_LIMITS_H
#define SP_LIMITS_H

#include "sp_work.h"

sp_steps sp_limits_steps(const sp_observer *observer, sp_work work);

#endif
