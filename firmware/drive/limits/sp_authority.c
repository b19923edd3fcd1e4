#include "sp_authority.h"

#include "sp_slip.h"
#include "sp_motion.h"

static const sp_authority_parameters *const authority = &sp_authority_data;

static float feeding(const sp_observer *observer, float slip_rpm_per_bar)
{
    const float pressure_bar = sp_clamp(observer->pressure_bar, -authority->most_bar, authority->most_bar);

    return pressure_bar * slip_rpm_per_bar / observer->engine_rpm;
}

float sp_authority_leakage(const sp_observer *observer, float ratio)
{
    return sp_motor_gearing(ratio) * feeding(observer, sp_slip_rpm_per_bar(observer->fluidity, observer->engine_rpm));
}

float sp_authority_hot_leakage(const sp_observer *observer)
{
    return feeding(observer, sp_slip_data.laminar * sp_max(observer->fluidity - 1.0f, 0.0f));
}

sp_range sp_authority_range(float ramped_ratio, float leakage)
{
    const sp_range *whole = &sp_allocation_data.ranges[SP_RATIO];
    const float worn_ratio = (1.0f + authority->wear_share) * sp_abs(ramped_ratio);
    const float gearing = sp_motor_gearing(worn_ratio);
    const float by_motor = authority->motor_play * gearing * gearing *
                           sp_min((gearing - 1.0f) * authority->per_onset, 1.0f);
    const float either_way = (authority->wear_share * sp_abs(ramped_ratio)) + (authority->valve * gearing) + by_motor;
    const float low = ramped_ratio - either_way + sp_min(authority->leakage_factor * leakage, 0.0f);
    const float high = ramped_ratio + either_way + sp_max(authority->leakage_factor * leakage, 0.0f);

    return (sp_range){sp_clamp(low, whole->min, whole->max), sp_clamp(high, whole->min, whole->max)};
}
