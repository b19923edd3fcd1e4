/* What stands in for the sensors that a machine lacks. The checks and all after them see a whole measurement. */
#ifndef SP_FITTED_H
#define SP_FITTED_H

#include "sp_health.h"
#include "sp_observer.h"

/* `health` and `observer` are as the last sample left them, and `last` is its command. */
sp_measurement sp_fitted_measurement(const sp_measurement *given, const sp_health *health, const sp_observer *observer,
                                     const sp_command *last);

#endif
