/* The demand behind its ramps: limited in acceleration and jerk, and easing in, so as not to set the vehicle swinging. */
#ifndef SP_RAMP_H
#define SP_RAMP_H

#include "sp_motion.h"

/* Of the motor. */
typedef struct {
    float speed_rpm;
    float step_rpm;
} sp_ramp;

/* Where the ramp is going, if it stands; or else the way that it drives. */
float sp_ramp_direction(const sp_ramp *ramp, float wanted_rpm);

/* Of the acceleration. A vehicle breaks away late and with a jolt, so it is launched with less than all. */
float sp_ramp_launch_share(float speed_rpm);

/* `carried_rpm` is how far the engine takes the speed along in this sample, under a demanded ratio. `shares` scale
 * the two ramps, and `gearing` is that of sp_motion.h. */
void sp_ramp_step(sp_ramp *ramp, float wanted_rpm, float carried_rpm, sp_steps limits, sp_steps shares, float gearing);

#endif
