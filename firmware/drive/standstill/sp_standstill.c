#include "sp_standstill.h"

#include "sp_debounce.h"
#include "sp_motion.h"

static const sp_standstill_parameters *const parameters = &sp_standstill_data;

static float toward_zero(float value, float step)
{
    return sp_clamp(0.0f, value - step, value + step);
}

/* The pump's command that a hill can need, in the direction of the pressure. On level ground it is zero. */
static float most_holding_cc(const sp_observer *observer, float leakage)
{
    const float on_a_hill = sp_clamp((sp_abs(observer->pressure_bar) / parameters->hill_bar) - 1.0f, 0.0f, 1.0f);
    const float leakage_cc = sp_authority_data.leakage_factor * sp_abs(leakage) * sp_allocation_data.motor_cc.max;

    return (leakage == 0.0f) ? 0.0f : (on_a_hill * (parameters->valve_cc + leakage_cc));
}

/* The filtered pressure is late when a brake is released on a hill. */
static float present_leakage(const sp_observer *observer, float pressure_bar, float lasting_leakage)
{
    const float risen = sp_abs(pressure_bar) / sp_max(sp_abs(observer->pressure_bar), parameters->hill_bar);

    return lasting_leakage * sp_clamp(parameters->risen_share * risen, 1.0f, parameters->most_risen);
}

/* A faster reading is no creep: it is the swinging of the stop, or a fault. */
static bool creeping(const sp_observer *observer, float rolling_rpm, float leakage)
{
    const float leakage_rpm = parameters->creep_factor * sp_abs(leakage) * observer->engine_rpm;

    return (rolling_rpm > parameters->standing_rpm) && (rolling_rpm < (leakage_rpm + parameters->creep_rpm));
}

/* Friction changes sides as it begins to roll back, so the pressure may fall by half. But only a hill can speed a
 * vehicle up against its pressure. */
static bool dragged_down(const sp_observer *observer, float uphill, float pressure_bar)
{
    return ((-uphill * observer->motor_rpm) > parameters->dragged_rpm) &&
           ((-uphill * observer->acceleration_rpm) > 0.0f) && ((uphill * pressure_bar) > parameters->dragged_bar);
}

/* Slowly through what a hill would need, so that a roll-back is seen while it is still slow. */
static float release(float pump_cc, float leakage, bool bearing)
{
    const float leakage_cc = sp_max(sp_direction(pump_cc) * leakage, 0.0f) * sp_allocation_data.motor_cc.max;
    const float surplus_cc = sp_max(sp_abs(pump_cc) - leakage_cc, 0.0f);
    const float slowing = bearing ? sp_min(1.0f + (leakage_cc / parameters->slowing_cc), parameters->most_slowing)
                                  : 1.0f;

    return toward_zero(pump_cc, (parameters->release_cc / slowing) + (parameters->release_gain * surplus_cc));
}

/* Where no roll-back is seen it lets go slowly, so that it cannot go on pushing against friction or a pile. */
static float hold(float pump_cc, const sp_observer *observer, float rolling_rpm, float leakage, float most_cc)
{
    const float uphill = sp_direction(observer->pressure_bar);
    const float gain_cc = parameters->gain_cc * (1.0f + (parameters->gain_per_fluidity * observer->fluidity));
    const float leakage_cc = parameters->leakage_share * sp_abs(leakage) * sp_allocation_data.motor_cc.max;
    float holding_cc = uphill * pump_cc;

    if (sp_abs(rolling_rpm) > parameters->standing_rpm) {
        holding_cc += gain_cc * rolling_rpm / observer->engine_rpm;
    } else {
        holding_cc = toward_zero(holding_cc, parameters->letting_go_cc);
    }
    if (rolling_rpm > parameters->standing_rpm) {
        /* All of that for the faintest creep would make the pressure swing in cold oil. */
        const float urgency = sp_min(rolling_rpm / parameters->dragged_rpm, 1.0f);

        holding_cc = sp_max(holding_cc, urgency * (parameters->threshold_cc + leakage_cc));
    }
    const float wanted_cc = uphill * sp_clamp(holding_cc, 0.0f, most_cc);

    return sp_clamp(wanted_cc, pump_cc - parameters->fastest_cc, pump_cc + parameters->fastest_cc);
}

void sp_standstill_step(sp_standstill *standstill, const sp_observer *observer, float pressure_bar,
                        float lasting_leakage, sp_command *command)
{
    const float leakage = present_leakage(observer, pressure_bar, lasting_leakage);
    const float uphill = sp_direction(observer->pressure_bar);
    const float rolling_rpm = -uphill * observer->motor_rpm;
    const float most_cc = most_holding_cc(observer, leakage);
    const float held_share = (standstill->state == SP_STANDSTILL_HOLDING) ? parameters->held_share.min
                                                                          : parameters->held_share.max;
    const bool pressure_held = (uphill * pressure_bar) > (held_share * sp_abs(observer->pressure_bar));
    const bool loaded = (most_cc > 0.0f) && (pressure_held || dragged_down(observer, uphill, pressure_bar));
    const bool settled = sp_count_while(&standstill->stopped_for, standstill->state != SP_STANDSTILL_DRIVING,
                                        parameters->settling_samples);
    const bool rolling_back = settled && loaded && creeping(observer, rolling_rpm, leakage);
    const bool climbing = rolling_rpm < -parameters->standing_rpm;

    command->motor_cc = sp_allocation_data.motor_cc.max;
    switch (standstill->state) {
    case SP_STANDSTILL_DRIVING:
        standstill->state = SP_STANDSTILL_RELEASING;
        break;
    case SP_STANDSTILL_RELEASING:
        command->pump_cc = release(command->pump_cc, leakage, loaded && !climbing);
        if (rolling_back) {
            standstill->state = SP_STANDSTILL_HOLDING;
        } else if (command->pump_cc == 0.0f) {
            standstill->state = SP_STANDSTILL_NEUTRAL;
        } else {
            /* It goes on releasing. */
        }
        break;
    case SP_STANDSTILL_HOLDING:
        command->pump_cc = hold(command->pump_cc, observer, rolling_rpm, leakage, most_cc);
        if (!loaded || (command->pump_cc == 0.0f)) {
            standstill->state = SP_STANDSTILL_RELEASING;
        }
        break;
    case SP_STANDSTILL_NEUTRAL:
    default:
        if (rolling_back) {
            standstill->state = SP_STANDSTILL_HOLDING;
        } else if (command->pump_cc != 0.0f) { /* a preload that was broken off */
            standstill->state = SP_STANDSTILL_RELEASING;
        } else {
            /* It stays in neutral. */
        }
        break;
    }
}
