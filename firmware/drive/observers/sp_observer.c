#include "sp_observer.h"

#include "sp_motion.h"
#include "sp_slip.h"

static const sp_observer_parameters *const parameters = &sp_observer_data;

static float motor_torque_nm(const sp_measurement *screened, const sp_command *last)
{
    return parameters->nm_per_cc_bar * last->motor_cc * screened->pressure_bar;
}

static float set_point_rpm(const sp_measurement *screened, const sp_command *last)
{
    return (last->engine_set_rpm > 0.0f) ? last->engine_set_rpm : screened->engine_demand_rpm;
}

static float further_from_zero(float one, float other)
{
    return (sp_abs(other) > sp_abs(one)) ? other : one;
}

static float slowdown_at(float temperature_c)
{
    const float slowdown = 1.0f + (parameters->slowdown_per_k * (parameters->warm_c - temperature_c));

    return sp_clamp(slowdown, 1.0f, parameters->most_slowdown);
}

bool sp_observer_revving(const sp_observer *observer)
{
    return observer->least_rpm < (observer->set_rpm - sp_demand_data.droop_rpm);
}

/* It looks ahead only while the engine is on its way up to its set-point, so that no swing of its speed feeds back. And
 * it trusts no speed below the set-point's droop: a reading that is too low would raise the ratio. */
static float engine_ahead_rpm(const sp_observer *observer)
{
    const float most_rise_rpm = sp_observer_revving(observer) ? sp_max(observer->set_rpm - observer->pump_rpm, 0.0f)
                                                              : sp_max(observer->least_rpm - observer->pump_rpm, 0.0f);
    const float cold_share = 1.0f + (parameters->cold_lead * (observer->slowdown - 1.0f));
    const float change_rpm = sp_clamp(cold_share * parameters->lead_samples * observer->pump_change_rpm, 0.0f,
                                      most_rise_rpm);
    const float ahead_rpm = sp_min((observer->pump_rpm + change_rpm) - observer->braking_rpm, parameters->fastest_rpm);

    return sp_max(sp_max(ahead_rpm, observer->least_rpm), sp_checks_data.stalled_rpm);
}

void sp_observer_start(sp_observer *observer, const sp_measurement *screened, const sp_command *last)
{
    *observer = (sp_observer){.motor_rpm = screened->motor_rpm,
                              .load_nm = motor_torque_nm(screened, last),
                              .pressure_bar = screened->pressure_bar,
                              .fluidity = sp_slip_fluidity(screened->oil_temperature_c),
                              .slowdown = slowdown_at(screened->oil_temperature_c),
                              .pump_rpm = screened->pump_rpm,
                              .set_rpm = set_point_rpm(screened, last)};
    observer->fresh_load_nm = observer->load_nm;
    observer->least_rpm = observer->set_rpm - sp_demand_data.droop_rpm;
    observer->engine_rpm = engine_ahead_rpm(observer);
}

/* A lower ratio drives a braking engine faster still. If the ratio followed all of that at once, they would hunt. */
static void observe_overrun(sp_observer *observer, float before_rpm)
{
    const float overrun_rpm = sp_max(observer->pump_rpm - observer->set_rpm, 0.0f);
    const float gained_rpm = overrun_rpm - sp_max(before_rpm - observer->set_rpm, 0.0f);
    const float kept_rpm = parameters->overrun_kept * observer->braking_rpm;

    observer->braking_rpm = sp_clamp(kept_rpm + (parameters->overrun_share * gained_rpm), 0.0f, overrun_rpm);
}

/* A sag raises the ratio, which deepens the sag. Cold swash plates would swing, so they follow it slowly. */
static void follow_engine(sp_observer *observer)
{
    const float ahead_rpm = engine_ahead_rpm(observer);
    float lagging_rpm = sp_min(observer->engine_rpm, observer->set_rpm);

    sp_filter(&lagging_rpm, ahead_rpm, 1.0f / (1.0f + (parameters->cold_sag_samples * (observer->slowdown - 1.0f))));
    observer->engine_rpm = sp_max(ahead_rpm, lagging_rpm);
}

static void observe_engine(sp_observer *observer, const sp_measurement *screened, const sp_command *last)
{
    const float before_rpm = observer->pump_rpm;
    const float set_before_rpm = observer->set_rpm;

    sp_filter(&observer->pump_rpm, screened->pump_rpm, parameters->engine_gain);
    sp_filter(&observer->pump_change_rpm, observer->pump_rpm - before_rpm, parameters->engine_change_gain);
    observer->set_rpm = set_point_rpm(screened, last);
    const float change_rpm = sp_min(observer->pump_rpm, observer->set_rpm) - sp_min(before_rpm, observer->set_rpm);
    const float told_to_rpm = sp_clamp(observer->set_rpm - set_before_rpm, sp_min(change_rpm, 0.0f), 0.0f);

    sp_filter(&observer->sag_change_rpm, change_rpm - told_to_rpm, parameters->engine_change_gain);
    const float droop_ahead_rpm = observer->set_rpm - observer->pump_rpm -
                                  (parameters->lead_samples * sp_min(observer->sag_change_rpm, 0.0f));

    observer->deepest_droop_rpm = sp_clamp(droop_ahead_rpm, parameters->swing_kept * observer->deepest_droop_rpm,
                                           sp_demand_data.droop_rpm);
    observer->least_rpm = sp_min(observer->least_rpm + sp_plausibility_data.engine_rise_rpm,
                                 observer->set_rpm - sp_demand_data.droop_rpm);
    observe_overrun(observer, before_rpm);
    follow_engine(observer);
}

/* Not in a reversal: the law may have to find the valve's threshold on the other side. */
static void observe_vanishing(sp_observer *observer, float motor_rpm, const sp_command *last)
{
    const bool blind = sp_abs(motor_rpm) < sp_standstill_data.standing_rpm;
    const bool sudden = sp_abs(motor_rpm - observer->motor_rpm) > sp_ramp_data.deceleration_rpm;
    const bool still_driven = (last->pump_cc * observer->last_seen_rpm) > 0.0f;

    observer->speed_vanished = blind && still_driven && (sudden || observer->speed_vanished);
    if (!blind) {
        observer->last_seen_rpm = motor_rpm;
    }
}

/* Braking does not count: in a reversal, that pressure has the sign of the way that the vehicle is about to drive. */
static void observe_driving_pressure(sp_observer *observer, const sp_measurement *screened, const sp_command *last)
{
    observer->highest_bar *= parameters->peak_kept;
    if (((last->pump_cc * screened->pressure_bar) > 0.0f) && ((screened->motor_rpm * screened->pressure_bar) >= 0.0f)) {
        observer->highest_bar = further_from_zero(observer->highest_bar, observer->pressure_bar);
        observer->highest_bar = further_from_zero(observer->highest_bar,
                                                  parameters->spike_share * screened->pressure_bar);
    }
}

static void observe_load(sp_observer *observer, float load_nm, const sp_command *last)
{
    sp_filter(&observer->fresh_load_nm, load_nm, parameters->acceleration_gain);
    sp_filter(&observer->load_nm, load_nm, parameters->load_gain);
    const float dip_nm = sp_direction(last->pump_cc) * (observer->load_nm - observer->fresh_load_nm);

    observer->load_dip_nm = sp_max(parameters->swing_kept * observer->load_dip_nm, dip_nm);
}

void sp_observer_step(sp_observer *observer, const sp_measurement *screened, const sp_command *last)
{
    const float gained_rpm = screened->motor_rpm - observer->motor_rpm;

    observe_vanishing(observer, screened->motor_rpm, last);
    observer->motor_rpm = screened->motor_rpm;
    sp_filter(&observer->acceleration_rpm, gained_rpm, parameters->acceleration_gain);
    observe_load(observer, motor_torque_nm(screened, last) - (parameters->nm_per_rpm_step * gained_rpm), last);
    sp_filter(&observer->pressure_bar, screened->pressure_bar, parameters->load_gain);
    observe_driving_pressure(observer, screened, last);
    sp_filter(&observer->fluidity, sp_slip_fluidity(screened->oil_temperature_c), parameters->oil_gain);
    sp_filter(&observer->slowdown, slowdown_at(screened->oil_temperature_c), parameters->oil_gain);
    observe_engine(observer, screened, last);
}
