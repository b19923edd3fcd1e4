/* The pump takes no more than the engine can give. */
#ifndef SP_ANTI_STALL_H
#define SP_ANTI_STALL_H

#include "sp_work.h"

/* The most by which the speed may rise in a sample. */
float sp_anti_stall_step(const sp_observer *observer, sp_work work);

/* Below this, the engine has little torque left at its set-point. */
float sp_anti_stall_sagging_rpm(const sp_observer *observer);

#endif
