/* The vehicle slows no faster, and descends no faster, than the engine can brake without overspeeding. */
#ifndef SP_BRAKING_H
#define SP_BRAKING_H

#include "sp_work.h"

/* The most by which the speed may fall in a sample. */
float sp_braking_step_down(const sp_observer *observer, sp_work work);

/* The most by which it may rise: toward the speed at which the engine holds the descent. */
float sp_braking_on_a_descent(const sp_observer *observer, sp_work work);

/* The lower of the engine's reading and what the motor's says of it: one sensor alone cannot delay a stop. */
float sp_braking_overrun_rpm(const sp_observer *observer, float pump_rpm, float ratio);

#endif
