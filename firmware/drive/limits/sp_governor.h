/* Where a descent begins, leakage and wear turn from slowing the vehicle to speeding it up, and what feedback has added
 * for them is on the wrong side. A law is gentle enough for cold oil. Hot oil damps the vehicle, and allows more. */
#ifndef SP_GOVERNOR_H
#define SP_GOVERNOR_H

#include "sp_observer.h"
#include "sp_ramp.h"

/* Returns `most`, the upper bound on the next ratio, or less if the vehicle is too fast. `followed` is the last ratio,
 * moved along with the ramp. All three are positive in `direction`. */
float sp_governor_most(const sp_observer *observer, const sp_ramp *ramp, float direction, float followed, float most);

#endif
