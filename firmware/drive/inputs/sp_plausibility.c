#include "sp_plausibility.h"

#include "sp_allocation.h"
#include "sp_debounce.h"
#include "sp_slip.h"
#include "sp_model.h"

/* Oil that reads so cold, and so warm, is so even with a sensor that is 40 K off. */
#define COLD_C 20.0f
#define WARM_C 80.0f

static const sp_plausibility_parameters *const parameters = &sp_plausibility_data;

static float set_point_rpm(float lever_rpm, const sp_command *last)
{
    return (last->engine_set_rpm > 0.0f) ? last->engine_set_rpm : lever_rpm;
}

void sp_plausibility_start(sp_plausibility *plausibility, float lever_rpm, const sp_command *last)
{
    plausibility->usual_ratio = sp_allocation_ratio(last);
    plausibility->possible_ratio = (sp_range){plausibility->usual_ratio, plausibility->usual_ratio};
    plausibility->engine_rpm = set_point_rpm(lever_rpm, last);
#if SP_TWO_POSITION_MOTOR
    plausibility->shrunk_cc = sp_allocation_data.motor_cc.max - last->motor_cc;
#endif
}

/* It droops with the pump's torque. */
static float loaded_engine_rpm(const sp_plausibility *plausibility, float pressure_bar, const sp_command *last)
{
    const float torque_nm = sp_max(sp_model_data.nm_per_cc_bar * last->pump_cc * pressure_bar, 0.0f);
    const float droop_rpm = sp_min(torque_nm / parameters->governor_nm_per_rpm, sp_demand_data.droop_rpm);

    return sp_max(plausibility->engine_rpm - droop_rpm, sp_checks_data.stalled_rpm);
}

/* Where the slowest swash plates get to in a sample. `quickness` is a factor on their rate. */
static float at_their_slowest(float ratio, float commanded, float quickness)
{
#if SP_TWO_POSITION_MOTOR /* Only the pump follows the ratio. */
    const float step = parameters->slowest_step * quickness;
#else
    const float gearing = sp_motor_gearing(ratio);
    const float step = parameters->slowest_step * quickness * gearing * gearing;
#endif

    return ratio + sp_clamp(parameters->slowest_gain * (commanded - ratio), -step, step);
}

sp_expected_speeds sp_plausibility_expect(sp_plausibility *plausibility, const sp_measurement *screened,
                                          const sp_command *last, bool oil_seen, bool stale)
{
    const float set_rpm = set_point_rpm(screened->engine_demand_rpm, last);
    const float before_rpm = plausibility->motor_rpm;
    sp_range *possible = &plausibility->possible_ratio;
    const float commanded = sp_allocation_ratio(last);
    const float warmth = oil_seen ? sp_share((screened->oil_temperature_c - COLD_C) / (WARM_C - COLD_C)) : 0.0f;
    const float by_oil = 1.0f + (warmth * (parameters->slowdown - 1.0f));
#if SP_TWO_POSITION_MOTOR
    const float quickness = by_oil * sp_allocation_data.motor_cc.max / last->motor_cc;
#else
    const float quickness = by_oil;
#endif

    sp_filter(&plausibility->usual_ratio, commanded, parameters->usual_gain);
    possible->min = sp_min(at_their_slowest(possible->min, commanded, quickness), commanded);
    possible->max = sp_max(at_their_slowest(possible->max, commanded, quickness), commanded);
#if SP_TWO_POSITION_MOTOR /* In cold oil it is still on its way while the pump has made up for all of the shift. */
    const float step_cc = sp_allocation_data.motor_step_cc / parameters->slowdown;
    const float shrunk_cc = sp_allocation_data.motor_cc.max - last->motor_cc;

    plausibility->shrunk_cc += sp_clamp(shrunk_cc - plausibility->shrunk_cc, -step_cc, step_cc);
    const float lagging = commanded * last->motor_cc / (sp_allocation_data.motor_cc.max - plausibility->shrunk_cc);

    *possible = (sp_range){sp_min(possible->min, lagging), sp_max(possible->max, lagging)};
#endif
    /* A vehicle that is being stopped blind keeps its engine turning, whatever the set-point. */
    const float driven_rpm = (stale && (commanded != 0.0f)) ? plausibility->engine_rpm : 0.0f;

    plausibility->engine_rpm = sp_min(sp_max(set_rpm, driven_rpm),
                                      sp_max(plausibility->engine_rpm, screened->pump_rpm) +
                                          parameters->engine_rise_rpm);
    plausibility->motor_rpm = plausibility->usual_ratio * screened->pump_rpm;
    return (sp_expected_speeds){.pump_rpm = loaded_engine_rpm(plausibility, screened->pressure_bar, last),
                                .motor_rpm = plausibility->motor_rpm,
                                .motor_change_rpm = plausibility->motor_rpm - before_rpm};
}

/* The most that leakage takes of the largest motor's speed. */
static float leaked_rpm_per_bar(const sp_measurement *screened, float pump_rpm)
{
    return parameters->leakage_factor *
           sp_slip_rpm_per_bar(sp_max(sp_slip_fluidity(screened->oil_temperature_c), 1.0f), pump_rpm);
}

sp_motor_flow sp_plausibility_flow(const sp_plausibility *plausibility, const sp_measurement *screened)
{
    const sp_range *possible = &plausibility->possible_ratio;
    const float size = sp_max(possible->max, -possible->min);
    const float pump_rpm = screened->pump_rpm;

    return (sp_motor_flow){.flow_rpm = {possible->min * pump_rpm, possible->max * pump_rpm},
                           .play_rpm = parameters->mismatch * sp_motor_gearing(size) * pump_rpm,
                           .pressure_bar = screened->pressure_bar,
                           .slip_rpm_per_bar = (leaked_rpm_per_bar(screened, pump_rpm) + parameters->rpm_per_bar +
                                                (parameters->droop_per_bar * pump_rpm)) *
                                               sp_motor_gearing(size)};
}

/* By how much the motor's speed is outside all that the swash plates, valve errors, wear and leakage explain. */
static float unexplained_rpm(const sp_plausibility *plausibility, float motor_rpm, float pump_rpm,
                             const sp_measurement *screened)
{
    const sp_range *possible = &plausibility->possible_ratio;
    const float size = sp_max(possible->max, -possible->min);
    const float gearing = sp_motor_gearing(size);
    const float load_bar = sp_max(sp_abs(screened->pressure_bar), plausibility->unseen_bar);
#if SP_PRESSURE_SENSOR
    const float lost = parameters->droop_per_bar * load_bar * gearing;
#else /* The estimate comes from that very speed. So it may explain a standstill, but no motion the other way. */
    const float lost = (load_bar > parameters->slipping_bar) ? size : (parameters->droop_per_bar * load_bar * gearing);
#endif
    const float least = possible->min - sp_min(sp_max(possible->min, 0.0f), lost);
    const float most = possible->max + sp_min(sp_max(-possible->max, 0.0f), lost);
    const float filling_rpm = parameters->rpm_per_bar * gearing * load_bar;
    const float slack_rpm = (((parameters->mismatch * gearing) + (parameters->mismatch_share * size)) * pump_rpm) +
                            filling_rpm;
    /* Oil leaks from the higher pressure, so a pressure that is known explains an error one way only. */
    const float per_bar = leaked_rpm_per_bar(screened, pump_rpm) * gearing;
    const float lowered_rpm = per_bar * sp_max(screened->pressure_bar, plausibility->unseen_bar);
    const float raised_rpm = per_bar * sp_max(-screened->pressure_bar, plausibility->unseen_bar);
    const float too_low_rpm = (least * pump_rpm) - slack_rpm - lowered_rpm - motor_rpm;
    const float too_high_rpm = motor_rpm - (most * pump_rpm) - slack_rpm - raised_rpm;

#if SP_PRESSURE_SENSOR
    if (screened->pressure_bar > parameters->slipping_bar) {
        return too_high_rpm;
    }
    return (screened->pressure_bar < -parameters->slipping_bar) ? too_low_rpm : sp_max(too_low_rpm, too_high_rpm);
#else /* An open relief valve is estimated on a descent only while the engine's speed shows that too. */
    const bool overrun = (sp_abs(screened->pressure_bar) > parameters->slipping_bar) &&
                         ((screened->pressure_bar * motor_rpm) < 0.0f);

    return overrun ? ((motor_rpm > 0.0f) ? too_low_rpm : too_high_rpm) : sp_max(too_low_rpm, too_high_rpm);
#endif
}

static float pump_torque_nm(const sp_plausibility *plausibility, const sp_measurement *screened)
{
    const float pump_cc = sp_clamp(plausibility->usual_ratio * sp_allocation_data.motor_cc.max,
                                   sp_allocation_data.pump_cc.min, sp_allocation_data.pump_cc.max);

    return sp_model_data.nm_per_cc_bar * pump_cc * screened->pressure_bar;
}

/* No governor holds its speed to the last digit while its load changes. */
static bool engine_frozen(sp_plausibility *plausibility, const sp_measurement *measurement,
                          const sp_measurement *screened, float torque_nm)
{
    sp_last_change *then = &plausibility->engine_changed;
    const float ratio = plausibility->usual_ratio;
    const bool telling = (sp_abs(ratio) > sp_plausibility_data.least_coupled) &&
                         (screened->pump_rpm > sp_checks_data.stalled_rpm);
    const float motor_share = telling ? (screened->motor_rpm / (ratio * screened->pump_rpm)) : 1.0f;
    const bool unchanged = sp_float_bits(measurement->pump_rpm) == sp_float_bits(then->pump_rpm);

    if (!unchanged) {
        *then = (sp_last_change){.pump_rpm = measurement->pump_rpm,
                                 .torque_nm = torque_nm,
                                 .motor_rpm = screened->motor_rpm,
                                 .motor_share = motor_share};
    }
    /* The motor shows an engine that has slowed; and one that has sped up, if the pump may be driving it. */
    const float slowed = then->motor_share - motor_share;
#if SP_PRESSURE_SENSOR
    const bool changed = ((torque_nm < -parameters->driving_nm) ? sp_abs(slowed) : slowed) > parameters->frozen_share;
#else /* A frozen reading hides the load from the pressure's estimate too. But any change of the vehicle's speed is one. */
    const bool changed = (sp_abs(slowed) > parameters->frozen_share) ||
                         (sp_abs(screened->motor_rpm - then->motor_rpm) > parameters->frozen_rpm);
#endif

    const bool lasting = sp_count_while(&then->samples_ago, unchanged, parameters->frozen_samples);
    /* A stalled engine reads the same under any load. */
    const bool loaded = (sp_abs(torque_nm - then->torque_nm) > parameters->frozen_nm) &&
                        (measurement->pump_rpm > sp_checks_data.stalled_rpm);

    return (loaded && (then->samples_ago >= parameters->loaded_frozen_samples)) || (lasting && changed);
}

sp_speed_findings sp_plausibility_check(sp_plausibility *plausibility, const sp_measurement *measurement,
                                        const sp_measurement *screened, bool pump_failed, bool motor_failed)
{
    const bool readable = sp_pump_rpm_in_range(measurement->pump_rpm);
    const float jump_rpm = parameters->engine_jump_rpm +
                           (parameters->jump_rpm_per_bar * sp_abs(screened->pressure_bar));
    const bool jumped = plausibility->engine_seen && (sp_abs(measurement->pump_rpm - screened->pump_rpm) > jump_rpm);
    const float torque_nm = pump_torque_nm(plausibility, screened);
    const bool pump_plausible = !engine_frozen(plausibility, measurement, screened, torque_nm) && !jumped;

    plausibility->engine_seen = plausibility->engine_seen || readable;
    if (pump_failed || !pump_plausible || !readable || motor_failed) {
        /* Skip the cross-check if a speed sensor has failed. A failed motor speed may still recover. */
        const bool motor_fits = unexplained_rpm(plausibility, measurement->motor_rpm, screened->pump_rpm, screened) <=
                                0.0f;

        return (sp_speed_findings){.pump_plausible = pump_plausible, .motor_plausible = motor_fits || !motor_failed};
    }
    /* An engine that is being lugged takes its time to come back. The pump's torque shows that, or its own fall. */
    if ((torque_nm > parameters->lugging_nm) ||
        ((screened->pump_rpm - measurement->pump_rpm) > parameters->engine_rise_rpm)) {
        plausibility->engine_rpm = sp_min(plausibility->engine_rpm, measurement->pump_rpm);
    }
    /* The vehicle swings on its oil and tyres, so a small mismatch counts only if it lasts. */
    const float mismatch_rpm = sp_is_number(measurement->motor_rpm)
                                   ? unexplained_rpm(plausibility, measurement->motor_rpm, measurement->pump_rpm,
                                                     screened)
                                   : 0.0f;
    const bool lasting = sp_count_up_and_down(&plausibility->drifting, mismatch_rpm > 0.0f, 1u,
                                              parameters->drift_samples);

    if (!lasting && !(mismatch_rpm > (parameters->swing_rpm * sp_motor_gearing(plausibility->usual_ratio)))) {
        return (sp_speed_findings){.pump_plausible = true, .motor_plausible = true};
    }
    /* They disagree. If the engine's reading is off its set-point, and the motor's fits that, the engine's is wrong;
     * unless the pump's torque explains it. */
    const bool explained = (measurement->pump_rpm > plausibility->engine_rpm) && (torque_nm < -parameters->driving_nm);
    const bool off_its_set_point = (sp_abs(measurement->pump_rpm - plausibility->engine_rpm) >
                                    sp_demand_data.droop_rpm) &&
                                   !explained;
    const bool fits_the_set_point = unexplained_rpm(plausibility, measurement->motor_rpm, plausibility->engine_rpm,
                                                    screened) <= 0.0f;
    const bool pump_to_blame = off_its_set_point && fits_the_set_point;

    return (sp_speed_findings){.pump_plausible = !pump_to_blame, .motor_plausible = pump_to_blame};
}
