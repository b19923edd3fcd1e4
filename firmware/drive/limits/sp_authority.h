/* The limits that tie the command to the demand and to the vehicle's speed. Each is an interval of the ratio's rate. */
#ifndef SP_AUTHORITY_H
#define SP_AUTHORITY_H

#include "sp_goal.h"

#define SP_ANY_RATE 1000.0f /* more than any swash plate's */
#define SP_PRESSURE_COMING                                                                                             \
    0.3f /* of its limit: below this, the valve may still be within its threshold and hysteresis */

static inline float sp_commanded_speed(const sp_operating_point *point)
{
    return point->ratio * point->engine;
}

/* The acceleration that a rising engine gives at a constant ratio. */
static inline float sp_added_by_the_engine(const sp_operating_point *point)
{
    return sp_max(point->ratio * point->engine_rate, 0.0f);
}

/* A limit may force the pump to neutral, and no further; nor may it keep the pump from coming back there. */
static inline sp_range sp_at_most(const sp_operating_point *point, float rate)
{
    return (sp_range){-SP_ANY_RATE, sp_max(rate, -point->ratio / SP_SAMPLE_TIME_S)};
}

/* No more command than the demand, wear, the valve's errors and leakage explain. So the command comes down with the
 * demand, and a wrong reading cannot drive the vehicle far beyond it. */
sp_range sp_authority_rates(const sp_operating_point *point, const sp_observer *observer, const sp_request *request);

#if !SP_PRESSURE_SENSOR && !SP_SPEED_HAS_A_SIGN
/* A slow roll-back reads as a crawl, and a law would answer it with less stroke. So a demand always gets the stroke that
 * a hill leaks away. */
sp_range sp_authority_against_roll_back(const sp_operating_point *point, const sp_request *request);
#endif

/* A pump whose coil loses its current brakes the vehicle, and would launch it again when the current returns. So while
 * the drive brakes, the command follows a speed that falls below its swash plates. And while a pump that gives neither
 * speed nor pressure is stroked, the command rises only slowly. `usual_deficit` starts at 0. */
sp_range sp_authority_after_lost_stroke(float *usual_deficit, const sp_operating_point *point,
                                        const sp_observer *observer);

#endif
