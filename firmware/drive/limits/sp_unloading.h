/* Taking the drive away cannot brake the vehicle, so it may go faster than the ramp down, and begin at once. */
#ifndef SP_UNLOADING_H
#define SP_UNLOADING_H

#include "sp_work.h"

/* The most that a limit may add to the step down. */
float sp_unloading_hurry_rpm(const sp_observer *observer, sp_work work);

/* The least step down in a stop: as fast as the vehicle would coast, and faster if a brake fights the pump. */
float sp_unloading_coast_rpm(const sp_observer *observer, sp_work work);

#endif
