#include "sp_controls.h"

#include "sp_debounce.h"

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

static uint32_t screen_switch(bool *position, uint32_t reading, uint32_t bit)
{
    const bool good = reading <= 1u;

    if (good) {
        *position = reading == 1u;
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

static uint32_t screen_direction(float *direction, uint32_t forward, uint32_t reverse)
{
    const bool good = ((forward | reverse) <= 1u) && ((forward & reverse) == 0u);

    if (good) {
        *direction = (float)forward - (float)reverse;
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

void sp_controls_step(sp_controls *controls, const sp_drive_inputs *inputs)
{
    uint32_t bad = screen_drive_pedal(&controls->drive_pedal, inputs->drive_pedal_pct, inputs->drive_pedal_check_pct);

    bad |= screen_direction(&controls->direction, inputs->forward, inputs->reverse);
    bad |= screen_pedal(&controls->inch_pedal, inputs->inch_pedal_pct, SP_FAILED_CONTROL_INCH_PEDAL);
    bad |= screen_pedal(&controls->service_brake, inputs->service_brake_pct, SP_FAILED_CONTROL_SERVICE_BRAKE);
    bad |= screen_switch(&controls->parking_switch, inputs->parking_switch, SP_FAILED_CONTROL_PARKING_BRAKE);
    bad |= screen_switch(&controls->seat, inputs->seat, SP_FAILED_CONTROL_SEAT);
    bad |= screen_engine_lever(&controls->engine_lever_rpm, inputs->engine_lever_rpm);
    bad |= screen_switch(&controls->automotive, inputs->automotive, SP_FAILED_CONTROL_SWITCHES);
    bad |= screen_switch(&controls->eco, inputs->eco, SP_FAILED_CONTROL_SWITCHES);
    bad |= screen_switch(&controls->creep, inputs->creep, SP_FAILED_CONTROL_SWITCHES);
    bad |= screen_switch(&controls->cruise, inputs->cruise, SP_FAILED_CONTROL_SWITCHES);
    controls->bad = bad;
    count_bad_samples(controls);
    if ((controls->failed & SP_FAILED_CONTROL_DRIVE_PEDAL) != 0u) {
        controls->drive_pedal = 0.0f;
    }
}
