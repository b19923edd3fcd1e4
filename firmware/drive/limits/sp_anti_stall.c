#include "sp_anti_stall.h"

static const sp_anti_stall_parameters *const parameters = &sp_anti_stall_data;

/* From 0 at idle to 1 at peak torque and above. */
static float up_the_curve(float rpm)
{
    return sp_clamp((rpm - parameters->idle_rpm) * parameters->per_rise_rpm, 0.0f, 1.0f);
}

float sp_anti_stall_sagging_rpm(const sp_observer *observer)
{
    return observer->least_rpm + sp_between(&parameters->droop_in_hand_rpm, 1.0f - up_the_curve(observer->set_rpm));
}

static float full_load_nm(const sp_observer *observer)
{
    return sp_between(&parameters->full_load_nm, up_the_curve(observer->pump_rpm));
}

/* The step that takes this torque of the engine. */
static float step_for(float engine_nm, sp_work work)
{
    return engine_nm / (sp_observer_data.nm_per_rpm_step * sp_max(work.ratio, sp_observer_data.least_coupled));
}

/* With no engine speed to watch, the pump may take only the torque that the engine surely has. */
static float by_torque(const sp_observer *observer, sp_work work)
{
    const float sure_nm = (parameters->sure_share * full_load_nm(observer)) - sp_pump_torque_nm(work.lasting_bar, work);
    const float overload_nm = sp_max(sp_pump_torque_nm(work.driving_bar, work) - full_load_nm(observer), 0.0f);

    return step_for((parameters->torque_gain * sure_nm) - (parameters->overload_factor * overload_nm), work);
}

/* From 0 to 1: an outside load is rising. Without one, a sag is a swing or a bump, and is over before the swash plates
 * can move. A swing shows in the load's estimate too, but there it also dips. */
static float threat(const sp_observer *observer, sp_work work)
{
    const float above_mean_nm = work.direction * (observer->fresh_load_nm - observer->load_nm);
    const float risen_nm = (above_mean_nm - (parameters->swing_factor * observer->load_dip_nm)) * work.ratio;

    return sp_clamp(risen_nm / (parameters->threat_share * full_load_nm(observer)), 0.0f, 1.0f);
}

/* The engine's fall is seen in its speed, and foreseen in the pump's torque. */
static float foreseen_rpm(const sp_observer *observer, float sagging_rpm, sp_work work)
{
    const float spare_nm = full_load_nm(observer) - sp_pump_torque_nm(work.driving_bar, work);
    const float threatened = threat(observer, work);
    /* Above its set-point an engine may be slowing down to that, unless a load is dragging it down. */
    const float seen_rpm = (observer->pump_rpm > observer->set_rpm)
                               ? (threatened * sp_min(observer->pump_change_rpm, 0.0f))
                               : observer->sag_change_rpm;
    const float falling_rpm = sp_min(seen_rpm + parameters->steady_change_rpm,
                                     spare_nm * parameters->engine_rpm_per_nm);
    /* An engine that is on its way up to a raised lever is not sagging. */
    const float change_rpm = sp_observer_revving(observer) ? falling_rpm : sp_min(falling_rpm, 0.0f);
    /* An engine that is being lugged down needs all of the look-ahead, which damps that slow loop. */
    const bool may_lug = sagging_rpm >= parameters->lug_rpm;
    /* A rising load goes on rising until the swash plates have moved, and cold ones take longer. */
    const float falling_share = sp_max(threatened * observer->slowdown, may_lug ? 1.0f : parameters->calm_share);
    const float share = (change_rpm > 0.0f) ? 1.0f : falling_share;

    return observer->pump_rpm + (share * parameters->look_ahead_samples * change_rpm);
}

/* Momentum passes between engine and vehicle, so a step of the vehicle's speed moves the engine's by a known amount. */
static float coupled_gain(sp_work work)
{
    return parameters->engine_gain *
           (work.ratio + (parameters->inertia_ratio / sp_max(work.ratio, sp_observer_data.least_coupled)));
}

/* At full load the engine's speed is the integral of the ratio's error, and a heavy load needs a lower gain. */
static float full_load_gain(const sp_observer *observer, sp_work work)
{
    const float engines_share = parameters->inertia_ratio / (parameters->inertia_ratio + (work.ratio * work.ratio));

    return 1.0f /
           ((1.0f / coupled_gain(work)) + (parameters->lugging_per_nm * engines_share * sp_abs(observer->load_nm)));
}

/* The deepest of late. But a pump that has since been destroked cannot take the engine there again. */
static float swinging_droop_rpm(const sp_observer *observer, sp_work work)
{
    const float present_rpm = sp_max(observer->set_rpm - observer->pump_rpm, 0.0f);
    const float by_pump_rpm = sp_pump_torque_nm(sp_abs(observer->highest_bar), work) / parameters->governor_nm_per_rpm;

    return sp_min(observer->deepest_droop_rpm, present_rpm + (parameters->swing_factor * by_pump_rpm));
}

/* Holds a fast engine near its peak torque, and a slow one within its droop. */
static float toward_the_limit(const sp_observer *observer, float ahead_rpm, float sagging_rpm, sp_work work)
{
    const float gain = (observer->pump_rpm < observer->least_rpm) ? full_load_gain(observer, work) : coupled_gain(work);
    const float in_hand_rpm = sp_beyond_band(ahead_rpm - sp_min(sagging_rpm, parameters->lug_rpm),
                                             parameters->lug_band_rpm);
    /* The droop tells what torque is left. Only what was left throughout a swing may be spent, or that would grow. */
    const float lasting_rpm = observer->set_rpm - swinging_droop_rpm(observer, work) - sagging_rpm;
    const float unspent_rpm = sp_max(sp_min(lasting_rpm, in_hand_rpm), 0.0f);
    const bool slow_engine = sagging_rpm < parameters->lug_rpm;
    const float spent_rpm = slow_engine ? sp_min(in_hand_rpm, unspent_rpm) : in_hand_rpm;
    /* What a rising load takes beyond a slow engine's limit must come out of the vehicle's momentum. */
    const float owed_rpm = slow_engine ? (threat(observer, work) * sp_min(in_hand_rpm, 0.0f)) : 0.0f;
    const float free_nm = parameters->governor_nm_per_rpm * ((parameters->torque_gain * unspent_rpm) + owed_rpm);

    return (gain * spent_rpm) + step_for(free_nm, work);
}

/* The further step down, for an engine that is about to stall. */
static float rescue(const sp_observer *observer, float ahead_rpm, float sagging_rpm, sp_work work)
{
    const float critical_rpm = sp_min(sagging_rpm - parameters->critical_band_rpm, parameters->critical_rpm);
    const float short_rpm = sp_max(critical_rpm - ahead_rpm, 0.0f);
    /* A load that is slowing the vehicle goes on doing so while the engine recovers. */
    const float depth = sp_clamp((critical_rpm - observer->pump_rpm) / parameters->critical_band_rpm, 0.0f, 1.0f);
    /* The nearer that is to the stall, the less time there is. */
    const float margin_rpm = sp_max(critical_rpm - sp_checks_data.stalled_rpm, parameters->critical_band_rpm);
    const float urgency = 1.0f + (parameters->threat_factor * sp_max(depth, threat(observer, work)));
    const float factor = urgency * parameters->rescue_rpm / margin_rpm;

    return (factor * coupled_gain(work) * short_rpm) + (depth * sp_slowing_rpm(observer, work));
}

float sp_anti_stall_step(const sp_observer *observer, sp_work work)
{
    if (!work.engine_seen) {
        return by_torque(observer, work);
    }
    const float sagging_rpm = sp_anti_stall_sagging_rpm(observer);
    const float ahead_rpm = foreseen_rpm(observer, sagging_rpm, work);
    const float step_rpm = toward_the_limit(observer, ahead_rpm, sagging_rpm, work) -
                           rescue(observer, ahead_rpm, sagging_rpm, work);
    /* Steps are worked out for the speed that the engine should have. */
    const float lugged = observer->engine_rpm / sp_max(observer->pump_rpm, sp_checks_data.stalled_rpm);

    return sp_max(lugged, 1.0f) * step_rpm;
}
