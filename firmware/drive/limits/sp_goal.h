/* From the demand and the observer to the operating point: all that a law is given. */
#ifndef SP_GOAL_H
#define SP_GOAL_H

#include "sp_observer.h"
#include "sp_operating_point.h"

#define SP_CRAWL 8.0f /* times the creep speed: 2 km/h */

/* What is asked of the drive, per unit. */
typedef struct {
    float speed;       /* positive forward */
    float speeding_up; /* the ramps */
    float slowing_down;
    float brake;          /* the driver's, as a share of full braking */
    float lugging;        /* of the way from the governor's full load to a stall */
    float pressure_limit; /* of the pump's drive */
    float blocked;        /* from 0 to 1: by the ground, or by the parking brake */
    bool waiting;         /* the stroke may not rise yet */
    bool parked;          /* the parking brake is still asked for */
} sp_request;

/* The acceleration that takes a vehicle to the wanted speed, and how it changes with the speed that it has. */
typedef struct {
    float acceleration;
    float per_speed;
} sp_approach;

/* How a law likes to approach the wanted speed, as factors on the operating point's figures. */
typedef struct {
    float speeding_up;
    float slowing_down;
    float response;
} sp_manner;

/* By how much cold oil lengthens the swash plates' lag, as a share of the warm one. */
static inline float sp_goal_coldness(const sp_operating_point *point)
{
    return (point->lag_s / (sp_model_data.dead_time_s + sp_model_data.swash_lag_s)) - 1.0f;
}

/* `ratio` is the last command's, and `rate` its change in a second. */
sp_operating_point sp_goal_point(const sp_observer *observer, const sp_request *request, float ratio, float rate);

/* Within the ramps, and easing in. */
sp_approach sp_goal_approach(const sp_operating_point *point, const sp_manner *manner, float speed);

#endif
