#include "sp_handling.h"

#include "sp_slip.h"

sp_steps sp_handling_shares(const sp_handling *handling, float law_share, bool limping)
{
    const float gentle_share = sp_max(law_share * handling->ramp_shares.down, sp_handling_data.least_down_share);
    const float down_share = (handling->destroking || limping) ? 1.0f : gentle_share;

    return (sp_steps){.down = down_share, .up = law_share * handling->ramp_shares.up};
}

/* The step to where the vehicle will be, and a little below while the pump still drives it: that damps their swing. But
 * no speed reading may ask for more than the brake and a driving pressure explain. */
static float following_rpm(const sp_handling *handling, const sp_observer *observer, sp_work work)
{
    const sp_handling_parameters *parameters = &sp_handling_data;
    const float gearing = sp_motor_gearing(work.ratio);
    /* A transmission that brakes is ahead of the brake, and the engine would have to absorb the difference. */
    const float behind = sp_clamp(1.0f + (work.driving_bar / parameters->easing_bar), 0.0f, 1.0f);
    const float braking_rpm = handling->braking_rpm * behind * observer->slowdown;
    const float ahead_rpm = (work.direction * observer->motor_rpm) - (parameters->lead_samples * braking_rpm) -
                            (parameters->rpm_per_bar * gearing * work.driving_bar);
    const float driving = sp_clamp(work.driving_bar / sp_limits_data.hurry_bar, 0.0f, 1.0f);
    const float most_rpm = (parameters->lead_samples * braking_rpm) + (sp_limits_data.hurry_rpm * gearing * driving);
    const float strained = sp_clamp((work.driving_bar / parameters->strained_bar) - 1.0f, 0.0f, 1.0f);

    return sp_clamp(work.speed_rpm - ahead_rpm, strained * most_rpm, most_rpm);
}

sp_steps sp_handling_destroke(const sp_handling *handling, const sp_observer *observer, sp_work work, sp_steps limits,
                              float wanted_rpm)
{
    const float surplus_rpm = work.speed_rpm - sp_max(work.direction * wanted_rpm, 0.0f);
    sp_steps forced = limits;

    if (handling->destroking && (surplus_rpm > 0.0f)) {
        const float step_rpm = sp_max(following_rpm(handling, observer, work),
                                      sp_max(sp_handling_data.at_once_share * limits.down,
                                             sp_handling_data.unseen_share * handling->braking_rpm));

        forced.up = sp_min(limits.up, -sp_min(step_rpm, surplus_rpm));
    }
    return forced;
}

float sp_handling_valve_lead(const sp_handling *handling, const sp_observer *observer)
{
    const float hardness = sp_min(handling->braking_rpm / sp_handling_data.holding_rpm, 1.0f);

    return hardness * sp_handling_data.valve_lead_samples * observer->slowdown;
}

/* The valve's threshold is not known, so a preload feels its way. It goes no further than leakage explains. */
float sp_handling_stand(const sp_handling *handling, const sp_observer *observer, float pressure_bar, float last_cc,
                        float hold_cc)
{
    float pump_cc = (handling->braking_rpm < sp_handling_data.holding_rpm) ? hold_cc : 0.0f;

    if (handling->preload_bar != 0.0f) {
        const float direction = sp_direction(handling->preload_bar);
        const float lacking = sp_clamp(1.0f - (pressure_bar / handling->preload_bar), 0.0f, 1.0f);
        const float slip_rpm = sp_clamp(direction * pressure_bar, 0.0f, sp_authority_data.most_bar) *
                               sp_slip_rpm_per_bar(observer->fluidity, observer->engine_rpm);
        const float leakage_cc = sp_allocation_data.motor_cc.max * slip_rpm / observer->engine_rpm;
        const float most_cc = sp_handling_data.valve_cc + (sp_handling_data.leakage_factor * leakage_cc);
        const float from_cc = sp_max(direction * last_cc, sp_allocation_data.deadband * sp_allocation_data.pump_cc.max);

        pump_cc = direction * sp_min(from_cc + (lacking * sp_handling_data.preload_rate / observer->slowdown), most_cc);
    }
    return pump_cc;
}

float sp_handling_held_leakage(const sp_handling *handling, float leakage)
{
    return handling->parked ? 0.0f : leakage;
}
