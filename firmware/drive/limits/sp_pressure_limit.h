/* The vehicle pulls and brakes at the working pressure, and the relief valve shuts again soon. */
#ifndef SP_PRESSURE_LIMIT_H
#define SP_PRESSURE_LIMIT_H

#include "sp_work.h"

/* From 0 to 1, for wheels that hardly turn though the pressure has lately been high. At a launch it has not. */
float sp_pressure_limit_blocked(const sp_observer *observer, float direction);

/* The most by which the speed may change in a sample, the way that raises this pressure. */
float sp_pressure_limit_step(const sp_observer *observer, float pressure_bar, float blocked, float ramp_rpm);

/* Of this file's steps, the share that a tight circuit bears near neutral. */
float sp_pressure_limit_fine_share(const sp_observer *observer, sp_work work, float blocked);

/* What the speed may rise by on top, to get under way on a hill. */
float sp_pressure_limit_climbing(const sp_observer *observer, sp_work work, float blocked);

/* The step, of zero or less, that follows down a vehicle that is being held back. */
float sp_pressure_limit_following(const sp_observer *observer, sp_work work);

#endif
