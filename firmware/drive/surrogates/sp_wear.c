#include "sp_wear.h"

#include "sp_wear_parameters.h"

static const sp_wear_parameters *const monitor = &sp_wear_data;
static const sp_wear_sums NO_SUMS = {.samples = 0u};

static void follow_valves(sp_wear *wear, const sp_command *command)
{
    wear->pump_spool_cc = sp_clamp(wear->pump_spool_cc, command->pump_cc - monitor->pump_play_cc,
                                   command->pump_cc + monitor->pump_play_cc);
    wear->motor_spool_cc = sp_clamp(wear->motor_spool_cc, command->motor_cc - monitor->motor_play_cc,
                                    command->motor_cc + monitor->motor_play_cc);
}

/* Not one of them has had a bad sample of late. */
static bool sensors_trusted(const sp_health *health, const sp_command *command)
{
    const uint32_t doubts = health->pressure.count | health->pump_speed.count | health->motor_speed.count |
                            health->temperature.count | health->plausibility.drifting;

    return (SP_PRESSURE_SENSOR > SP_FORCE_CONTROL) && (doubts == 0u) && (command->failed_signals == 0u);
}

/* Even the slowest swash plates are where they were told to be. */
static bool swash_settled(const sp_range *possible_ratio)
{
    const float width = possible_ratio->max - possible_ratio->min;

    return width < (monitor->settled_share * sp_abs(possible_ratio->max));
}

/* Adds this sample, if the pump drives against a load with the relief and neutral valves shut. */
static void gather(sp_wear *wear, const sp_measurement *screened, float surrogate_l_min)
{
    const bool reversing = wear->pump_spool_cc < 0.0f;
    const float direction = reversing ? -1.0f : 1.0f;
    const float pump_cc = direction * wear->pump_spool_cc;
    const float pressure_bar = direction * screened->pressure_bar;
    const bool running = screened->pump_rpm > sp_checks_data.stalled_rpm;
    sp_wear_sums *sums = &wear->sums;

    if (reversing != wear->reversing) {
        *sums = NO_SUMS;
        wear->reversing = reversing;
    } else if (running && (pump_cc > monitor->least_pump_cc) && sp_within(pressure_bar, &monitor->loaded_bar)) {
        sums->pump_cc += pump_cc;
        sums->pump_rpm += screened->pump_rpm;
        sums->pressure_bar += pressure_bar;
        sums->motor_cc_min += direction * screened->motor_rpm * wear->motor_spool_cc;
        sums->surrogate_l_min += surrogate_l_min;
        sums->samples++;
    } else {
        /* This sample says nothing of wear. */
    }
}

/* A bench may have measured only one of the leakage paths, or only in cool oil. So the data sheet gives a floor. */
static float expected_leakage(const sp_wear_sums *sums, float stroke, float fluidity)
{
    const float laminar_rpm = monitor->laminar_rpm_per_bar * fluidity * (sums->pressure_bar + monitor->charge_sum_bar);
    const float carried = monitor->carried_per_bar * (1.0f + stroke) * (sums->pressure_bar * monitor->per_sample);
    const float per_rpm = 1.0f / sums->pump_rpm;
    const float surrogate_rpm = sums->surrogate_l_min * monitor->rpm_per_l_min;

    return sp_max(surrogate_rpm * per_rpm, (laminar_rpm * per_rpm) + carried);
}

static sp_wear_point point_of(const sp_wear *wear, float fluidity)
{
    const sp_wear_sums *sums = &wear->sums;
    const float pressure_bar = sums->pressure_bar * monitor->per_sample;
    const float opening_cc = (sums->pump_cc * monitor->per_sample) - monitor->deadband_cc;
    const float stroke = opening_cc * monitor->stroke_per_cc * (1.0f - (monitor->pushback_per_bar * pressure_bar));
    const float swallowed = sums->motor_cc_min * monitor->per_pump_cc / sums->pump_rpm;
    const float leakage = expected_leakage(sums, stroke, fluidity);
    const float excess = stroke - swallowed - leakage;
    float doubt = stroke * pressure_bar * monitor->more_pushback_per_bar;

    if (wear->motor_spool_cc < sp_allocation_data.motor_cc.max) {
        doubt += swallowed * monitor->motor_scatter_cc / wear->motor_spool_cc;
    }
    return (sp_wear_point){.stroke = stroke, .leakage = leakage, .excess = excess, .doubt = doubt};
}

/* A plain mean until there are `most` values, and then a filter. Returns the newest value's weight. */
static float count_value(uint32_t *values, uint32_t most)
{
    if (*values < most) {
        (*values)++;
    }
    return 1.0f / (float)*values;
}

/* Welford's update, with forgetting. */
static void learn(sp_wear_moments *moments, const sp_wear_point *point)
{
    const float gain = count_value(&moments->points, monitor->remembered_points);
    const float kept = 1.0f - gain;
    const float stroke = point->stroke - moments->mean.stroke;
    const float leakage = point->leakage - moments->mean.leakage;
    const float excess = point->excess - moments->mean.excess;

    moments->mean.stroke += gain * stroke;
    moments->mean.leakage += gain * leakage;
    moments->mean.excess += gain * excess;
    sp_filter(&moments->mean.doubt, point->doubt, gain);
    sp_filter(&moments->stroke_variance, kept * stroke * stroke, gain);
    sp_filter(&moments->leakage_variance, kept * leakage * leakage, gain);
    sp_filter(&moments->stroke_with_leakage, kept * stroke * leakage, gain);
    sp_filter(&moments->stroke_with_excess, kept * stroke * excess, gain);
    sp_filter(&moments->leakage_with_excess, kept * leakage * excess, gain);
}

/* Ridge regression. Its levers carry a covariance with the excess from the mean point to no stroke and no leakage. */
static sp_wear_finding regress(const sp_wear_moments *moments)
{
    const sp_wear_point *mean = &moments->mean;
    const float stroke_spread = moments->stroke_variance + monitor->stroke_ridge;
    const float leakage_spread = moments->leakage_variance + monitor->leakage_ridge;
    const float shared = moments->stroke_with_leakage;
    const float per_determinant = 1.0f / ((stroke_spread * leakage_spread) - (shared * shared));
    const float stroke_lever = ((leakage_spread * mean->stroke) - (shared * mean->leakage)) * per_determinant;
    const float leakage_lever = ((stroke_spread * mean->leakage) - (shared * mean->stroke)) * per_determinant;
    const float offset = mean->excess - (stroke_lever * moments->stroke_with_excess) -
                         (leakage_lever * moments->leakage_with_excess);

    /* The ridge has left in the offset what it could not tell from wear. The likely figure takes that for wear. */
    const float by_stroke = stroke_lever * monitor->stroke_ridge;
    const float by_leakage = leakage_lever * monitor->leakage_ridge;
    const float likely_offset = offset - (by_stroke * mean->excess / mean->stroke);

    /* Scatter moves the offset by at most its RMS times the root of this. No root is above 1 + x / 4. */
    const float leverage = (stroke_lever * (mean->stroke - by_stroke)) + (leakage_lever * (mean->leakage - by_leakage));
    const float most_offset = offset + (monitor->scatter * (1.0f + (0.25f * leverage)));
    const float ordinary = sp_min(most_offset, monitor->offset.max) + (monitor->gain_error * mean->stroke) +
                           (monitor->leakage_error * mean->leakage) + mean->doubt;
    const float worn_flow = mean->excess - sp_clamp(likely_offset, monitor->offset.min, monitor->offset.max);

    return (sp_wear_finding){.likely = worn_flow / mean->stroke, .unexplained = mean->excess - ordinary};
}

static void assess(sp_wear *wear)
{
    const bool shows_wear = (wear->finding.likely > monitor->warning_share) && (wear->finding.unexplained > 0.0f);
    const bool worn = sp_count_up_and_down(&wear->worn_count, shows_wear, 1u, monitor->worn_points);

    sp_filter(&wear->estimate, wear->finding.likely, count_value(&wear->points, monitor->smoothed_points));
    if (wear->points == monitor->smoothed_points) {
        wear->wear_pct = 100.0f * sp_clamp(wear->estimate, 0.0f, 1.0f);
        if (worn) {
            wear->state = SP_WEAR_WORN;
        } else if (wear->state == SP_WEAR_UNKNOWN) {
            wear->state = SP_WEAR_MEASURED;
        } else {
            /* Wear does not heal. */
        }
    }
}

void sp_wear_start(sp_wear *wear, const sp_command *last)
{
    *wear = (sp_wear){.pump_spool_cc = last->pump_cc, .motor_spool_cc = last->motor_cc};
}

void sp_wear_step(sp_wear *wear, const sp_health *health, const sp_observer *observer, sp_command *command)
{
    sp_wear_moments *moments = wear->reversing ? &wear->reverse : &wear->forward;

    follow_valves(wear, command);
    switch (wear->stage) {
    case SP_WEAR_AVERAGING:
        wear->point = point_of(wear, observer->fluidity);
        wear->sums = NO_SUMS;
        wear->stage = SP_WEAR_LEARNING;
        break;
    case SP_WEAR_LEARNING:
        learn(moments, &wear->point);
        wear->stage = SP_WEAR_REGRESSING;
        break;
    case SP_WEAR_REGRESSING:
        wear->finding = regress(moments);
        wear->stage = SP_WEAR_ASSESSING;
        break;
    case SP_WEAR_ASSESSING:
        assess(wear);
        wear->stage = SP_WEAR_GATHERING;
        break;
    default:
        if (sensors_trusted(health, command) && swash_settled(&health->plausibility.possible_ratio)) {
            gather(wear, &health->screened, command->leakage_l_min);
        }
        if (wear->sums.samples == monitor->point_samples) {
            wear->stage = SP_WEAR_AVERAGING;
        }
        break;
    }
    const bool over_limit = command->leakage_l_min > monitor->leakage_limit_l_min;

    command->wear_pct = wear->wear_pct;
    command->wear_state = wear->state;
    command->leakage_warning = sp_flag((wear->state == SP_WEAR_WORN) || over_limit);
}
