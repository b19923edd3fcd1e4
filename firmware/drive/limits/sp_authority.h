/* Bounded authority. With stiff oil, displacement is nearly speed, so the ramped demand alone drives the vehicle safely.
 * Feedback may add to it only what wear, leakage and the valve's errors can explain, whatever the sensors say. */
#ifndef SP_AUTHORITY_H
#define SP_AUTHORITY_H

#include "sp_observer.h"

/* The ratio that feeds the data sheet's leakage. It has the sign of the pressure. */
float sp_authority_leakage(const sp_observer *observer, float ratio);

/* What of that is due to oil that is hotter than usual, with the motor at its largest: it is a crawl that it upsets. */
float sp_authority_hot_leakage(const sp_observer *observer);

/* The ratios that a law may command. */
sp_range sp_authority_range(float ramped_ratio, float leakage);

#endif
