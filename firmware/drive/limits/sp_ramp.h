/* The conventional way to drive: a ramp on the speed that the command gives. It needs no reading of the speed, so it
 * serves pi, limp-home and the safe stop alike. */
#ifndef SP_RAMP_H
#define SP_RAMP_H

#include "sp_goal.h"

/* That the last command gives, less the data sheet's leakage. */
static inline float sp_ramp_speed(const sp_operating_point *point)
{
    const float slip = point->leakage * point->gearing * point->gearing * point->lasting_resistance;

    return (point->ratio * point->engine) - slip;
}

/* The ratio's rate that takes this speed to the wanted one, whatever the engine's speed does. Nothing damps the vehicle
 * on its oil, so only a part of the acceleration comes at once. */
static inline float sp_ramp_rate(const sp_operating_point *point, const sp_manner *manner, float speed)
{
    const float by_engine = sp_goal_data.engine_feed_forward * point->ratio * point->engine_rate;
    /* The ramp is ahead by the time that the valve, the backlash and the friction have given way. */
    const float standing = (point->wanted_speed > speed)
                               ? sp_share(1.0f - (sp_abs(point->speed) / sp_goal_data.launch_speed))
                               : 0.0f;
    const float wanted = (1.0f - ((1.0f - sp_goal_data.first_share) * standing)) *
                         sp_goal_approach(point, manner, speed).acceleration;
    const float way = sp_direction(wanted);
    float sudden = way * ((point->rate * point->engine) + by_engine);
    float gradual = sudden;

    sp_filter(&sudden, sp_clamp(sudden, sp_goal_data.first_share * way * wanted, way * wanted),
              sp_lag_gain(sp_goal_data.jerk_s));
    sp_filter(&gradual, way * wanted, sp_lag_gain(sp_goal_data.building_s));
    return ((way * ((gradual > (way * wanted)) ? sudden : sp_max(sudden, gradual))) - by_engine) / point->engine;
}

/* What the sensors that are left show may lower the command, and never raise it. */
static inline float sp_ramp_open_loop(const sp_operating_point *point)
{
    const sp_manner manner = {1.0f, 1.0f, 1.0f};
    const float commanded = sp_ramp_speed(point);
    const float faster = sp_max(sp_min(point->speed_error, point->speed - commanded), 0.0f);

    return sp_ramp_rate(point, &manner, commanded + ((point->wanted_speed > 0.0f) ? faster : 0.0f));
}

#endif
