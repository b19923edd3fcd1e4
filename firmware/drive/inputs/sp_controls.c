#include "sp_controls.h"

#include "sp_debounce.h"

#define FORWARD 1u
#define REVERSE 2u
#define PARKING 4u
#define SEAT 8u
#define AUTOMOTIVE 16u
#define ECO 32u
#define CREEP 64u
#define CRUISE 128u

static float live_share(float travel_pct)
{
    const float dead_pct = sp_operator_data.dead_travel_pct;

    return sp_clamp((travel_pct - dead_pct) / (100.0f - (2.0f * dead_pct)), 0.0f, 1.0f);
}

/* Each of these takes a good sample over and returns 0, or returns the control's bit. */
static uint32_t screen_pedal(float *pedal, float travel_pct, uint32_t bit)
{
    const bool good = sp_within(travel_pct, &sp_operator_data.pedal_pct);

    if (good) {
        *pedal = live_share(travel_pct);
    }
    return good ? 0u : bit;
}

static uint32_t screen_switch(uint32_t *switches, uint32_t which, uint32_t reading, uint32_t bit)
{
    const bool good = reading <= 1u;

    if (good) {
        *switches = (*switches & ~which) | (reading * which);
    }
    return good ? 0u : bit;
}

static uint32_t screen_drive_pedal(float *pedal, float first_pct, float second_pct)
{
    const sp_range *range = &sp_operator_data.pedal_pct;
    const bool good = sp_within(first_pct, range) && sp_within(second_pct, range) &&
                      (sp_abs(first_pct - second_pct) <= sp_operator_data.track_mismatch_pct);

    if (good) {
        *pedal = live_share(sp_min(first_pct, second_pct));
    }
    return good ? 0u : SP_FAILED_CONTROL_DRIVE_PEDAL;
}

static uint32_t screen_direction(uint32_t *switches, uint32_t forward, uint32_t reverse)
{
    const bool good = ((forward | reverse) <= 1u) && ((forward & reverse) == 0u);

    if (good) {
        *switches = (*switches & ~(FORWARD | REVERSE)) | (forward * FORWARD) | (reverse * REVERSE);
    }
    return good ? 0u : SP_FAILED_CONTROL_DIRECTION;
}

static uint32_t screen_engine_lever(float *lever_rpm, float reading_rpm)
{
    const bool good = sp_engine_demand_rpm_in_range(reading_rpm);

    if (good) {
        *lever_rpm = reading_rpm;
    }
    return good ? 0u : SP_FAILED_CONTROL_ENGINE_LEVER;
}

/* A failure clears only when its count is back at zero. */
static void count_bad_samples(sp_controls *controls)
{
    const uint32_t weight = sp_checks_data.bad_sample_weight;
    const uint32_t limit = sp_checks_data.debounce_samples * weight;

    for (uint32_t i = 0u; i < SP_CONTROLS; i++) {
        const uint32_t bit = (uint32_t)1u << i;

        if (sp_count_up_and_down(&controls->counts[i], (controls->bad & bit) != 0u, weight, limit)) {
            controls->failed |= bit;
        }
        if (controls->counts[i] == 0u) {
            controls->failed &= ~bit;
        }
    }
}

/* Each switch is where it has been in two of the last three samples. So one wrong sample changes nothing. */
static void vote(sp_controls *controls, uint32_t now)
{
    const uint32_t last = controls->seen ? controls->switches[0] : now;
    const uint32_t before = controls->seen ? controls->switches[1] : now;
    const uint32_t most = (now & last) | (before & (now | last));

    controls->switches[0] = now;
    controls->switches[1] = last;
    controls->seen = true;
    controls->direction = (float)sp_flag((most & FORWARD) != 0u) - (float)sp_flag((most & REVERSE) != 0u);
    controls->parking_switch = (most & PARKING) != 0u;
    controls->seat = (most & SEAT) != 0u;
    controls->automotive = (most & AUTOMOTIVE) != 0u;
    controls->eco = (most & ECO) != 0u;
    controls->creep = (most & CREEP) != 0u;
    controls->cruise = (most & CRUISE) != 0u;
    controls->steady = ((most ^ now) & (FORWARD | REVERSE | SEAT)) == 0u;
}

void sp_controls_step(sp_controls *controls, const sp_drive_inputs *inputs)
{
    const float pressed_before = controls->drive_pedal;
    const float braked_before = controls->brake_pedal;
    uint32_t switches = controls->switches[0];
    uint32_t bad = screen_drive_pedal(&controls->drive_pedal, inputs->drive_pedal_pct, inputs->drive_pedal_check_pct);

    bad |= screen_direction(&switches, inputs->forward, inputs->reverse);
    bad |= screen_pedal(&controls->inch_pedal, inputs->inch_pedal_pct, SP_FAILED_CONTROL_INCH_PEDAL);
    bad |= screen_pedal(&controls->brake_pedal, inputs->service_brake_pct, SP_FAILED_CONTROL_SERVICE_BRAKE);
    bad |= screen_switch(&switches, PARKING, inputs->parking_switch, SP_FAILED_CONTROL_PARKING_BRAKE);
    bad |= screen_switch(&switches, SEAT, inputs->seat, SP_FAILED_CONTROL_SEAT);
    bad |= screen_engine_lever(&controls->engine_lever_rpm, inputs->engine_lever_rpm);
    bad |= screen_switch(&switches, AUTOMOTIVE, inputs->automotive, SP_FAILED_CONTROL_SWITCHES);
    bad |= screen_switch(&switches, ECO, inputs->eco, SP_FAILED_CONTROL_SWITCHES);
    bad |= screen_switch(&switches, CREEP, inputs->creep, SP_FAILED_CONTROL_SWITCHES);
    bad |= screen_switch(&switches, CRUISE, inputs->cruise, SP_FAILED_CONTROL_SWITCHES);
    vote(controls, switches);
    if (!controls->steady) { /* The pedal may be meant for the other direction. */
        controls->drive_pedal = sp_min(controls->drive_pedal, pressed_before);
    }
    /* The brake may be a switch too. It acts at once, and is released by two samples. */
    controls->service_brake = (controls->brake_pedal > 0.0f) ? controls->brake_pedal : braked_before;
    controls->bad = bad;
    count_bad_samples(controls);
    if ((controls->failed & SP_FAILED_CONTROL_DRIVE_PEDAL) != 0u) {
        controls->drive_pedal = 0.0f;
    }
}
