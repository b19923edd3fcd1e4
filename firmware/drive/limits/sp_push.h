/* Holds the pressure of a push against blocked wheels. There, a hundredth of the stroke is half of the relief pressure,
 * and a law that is made for a moving vehicle may hunt. So once the push has dipped, a PI on the pressure takes over. */
#ifndef SP_PUSH_H
#define SP_PUSH_H

#include "sp_oscillation.h"

/* Starts as all zero. */
typedef struct {
    bool peaked;  /* the pressure has had a peak against blocked wheels */
    bool holding; /* it has dipped since, and the PI is in charge */
} sp_push;

/* Call it after `sp_oscillation_step`. */
void sp_push_step(sp_push *push, const sp_oscillation *oscillation, const sp_operating_point *point,
                  const sp_observer *observer);

/* The one rate at which to push, while it is holding. */
float sp_push_rate(const sp_oscillation *oscillation, const sp_operating_point *point);

#endif
