/* Watches the pressure for an oscillation that feedback sustains, whatever its cause: cold oil that damps nothing, a
 * valve's hysteresis, a faulty sensor, or a machine unlike its data sheet. A slower ratio feeds it less, so it dies out. */
#ifndef SP_OSCILLATION_H
#define SP_OSCILLATION_H

#include "sp_goal.h"

/* Starts as all zero. */
typedef struct {
    float wanted_speed;  /* as it has been of late, positive forward */
    float gain;          /* on the limit on acceleration, for the ratio's rate; from 1 up, any rate is allowed */
    float reading;       /* the pressure's last */
    float frozen_s;      /* for so long, that has not changed */
    float pressure;      /* the last that was watched */
    float pressure_rate; /* in a second */
    float peak;          /* the furthest that it has gone since its last turning point */
    bool turned;         /* it has passed one in this sample */
    bool falling;
    float rate;      /* the ratio's last that was not 0, positive forward */
    float one_way_s; /* for so long, that has kept its sign */
    bool reversed;   /* it has changed its sign since the pressure's last turning point */
} sp_oscillation;

void sp_oscillation_step(sp_oscillation *oscillation, const sp_operating_point *point, const sp_observer *observer);

/* For when something else has taken the law's place: the ratio's rate is free again afterwards. */
void sp_oscillation_forget(sp_oscillation *oscillation);

/* The rates that it leaves to a law. The vehicle may always follow its demand, and a lugged engine be relieved. */
sp_range sp_oscillation_rates(const sp_oscillation *oscillation, const sp_operating_point *point);

#endif
