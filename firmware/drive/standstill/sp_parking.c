#include "sp_parking.h"

#include "sp_debounce.h"
#include "sp_drive_signals.h"
#include "sp_model.h"

static void move_to(sp_parking *parking, uint32_t state)
{
    parking->state = state;
    parking->samples = 0u;
    parking->standing_s = 0.0f;
}

/* The ground may have changed unseen, so it takes some hill for granted, unless it is known to drive off downhill. */
static float needed_bar(const sp_parking *parking, const sp_parking_situation *now)
{
    const sp_parking_parameters *parameters = &sp_parking_data;
    const float uphill_bar = sp_direction(now->wanted_kmh) * parking->load_bar;
    const bool needless = (uphill_bar < -parameters->hill_bar) || !now->may_preload;

    return needless ? 0.0f : sp_clamp(uphill_bar, parameters->preload_bar.min, parameters->preload_bar.max);
}

static void while_released(sp_parking *parking, const sp_parking_situation *now)
{
    const sp_parking_parameters *parameters = &sp_parking_data;
    const bool standing = now->standing && (now->wanted_kmh == 0.0f);
    const bool at_once = standing && (now->urgent || (sp_abs(parking->load_bar) > parameters->hill_bar));

    parking->standing_s = standing ? (parking->standing_s + SP_SAMPLE_TIME_S) : 0.0f;
    if (!now->braked && now->brake_open) {
        sp_filter(&parking->load_bar, now->load_bar, parameters->load_gain);
    }
    if ((parking->standing_s >= now->delay_s) || at_once) {
        move_to(parking, SP_PARKING_APPLYING);
    }
}

static void while_preloading(sp_parking *parking, const sp_parking_situation *now, float target_bar)
{
    /* Unless a hill is known, the pressure has the time that the brake takes to open, and little more. */
    const bool hill = target_bar > sp_parking_data.preload_bar.min;
    const bool overdue = sp_count_while(&parking->samples, true,
                                        hill ? sp_parking_data.preload_samples : sp_parking_data.level_samples);
    const float direction = sp_direction(now->wanted_kmh);
    const bool proven = (direction * now->pressure_bar) >= (sp_parking_data.proven_share * target_bar);
    /* Against a brake that does not hold, no pressure would come. */
    const bool moving = (direction * now->motor_rpm) > sp_parking_data.moving_rpm;

    if (now->wanted_kmh == 0.0f) {
        move_to(parking, SP_PARKING_APPLIED);
    } else {
        if (overdue || (target_bar == 0.0f) || proven || moving) {
            move_to(parking, SP_PARKING_RELEASED);
        }
    }
}

float sp_parking_step(sp_parking *parking, const sp_parking_situation *now)
{
    const float target_bar = needed_bar(parking, now);

    if (parking->state == SP_PARKING_RELEASED) {
        while_released(parking, now);
    } else if (parking->state == SP_PARKING_PRELOADING) {
        while_preloading(parking, now, target_bar);
    } else if (now->wanted_kmh != 0.0f) {
        move_to(parking, SP_PARKING_PRELOADING);
    } else {
        if (sp_count_while(&parking->samples, true, sp_parking_data.applying_samples)) {
            move_to(parking, SP_PARKING_APPLIED);
        }
    }
    return target_bar;
}
