#include "sp_operator.h"

#include "sp_debounce.h"
#include "sp_model.h"

#define LOADED_SHARE 0.9f   /* of the speed that the top ratio gives, that slip and droop leave */
#define LAGGING_SHARE 1.05f /* of the pedal: what its lag holds beyond this, */
#define LAGGING_S 0.5f      /* goes with this time constant */

/* The parabola from 0 to 1 that has this value at half travel. */
static float along_curve(float pedal, float half_pedal_pct)
{
    const float bend = (half_pedal_pct - 50.0f) / 25.0f;

    return pedal + (bend * pedal * (1.0f - pedal));
}

bool sp_operator_at_rest(const sp_controls *controls)
{
    return ((controls->bad | controls->failed) == 0u) && controls->steady && controls->seat &&
           (controls->direction == 0.0f) && (controls->drive_pedal == 0.0f);
}

bool sp_operator_braking(const sp_controls *controls)
{
    return (controls->service_brake > 0.0f) || controls->parking_switch;
}

float sp_operator_brake_share(const sp_controls *controls)
{
    return controls->parking_switch ? 1.0f : controls->service_brake;
}

static bool may_cruise(const sp_controls *controls, const sp_vehicle_state *vehicle, float cruise_kmh)
{
    return controls->cruise && ((controls->direction * cruise_kmh) >= sp_operator_data.least_cruise_kmh) &&
           !sp_operator_braking(controls) && (controls->inch_pedal == 0.0f) && (vehicle->failed_signals == 0u);
}

static void choose_state(sp_operator *driver, const sp_controls *controls, const sp_vehicle_state *vehicle)
{
    const bool unseated = sp_count_up_and_down(&driver->unseated_for, !controls->seat, 1u,
                                               sp_operator_data.seat_samples);

    if (unseated || (controls->failed != 0u) || !vehicle->may_drive) {
        driver->state = SP_DRIVE_LOCKED;
    } else if (driver->state == SP_DRIVE_LOCKED) {
        if (sp_operator_at_rest(controls)) {
            driver->state = SP_DRIVE_READY;
        }
    } else if (driver->state == SP_DRIVE_READY) {
        /* The speed that it has, if the driver still asks for that much. */
        driver->cruise_kmh = sp_clamp(vehicle->moving_kmh, sp_min(driver->speed_kmh, 0.0f),
                                      sp_max(driver->speed_kmh, 0.0f));
        driver->cruise_engine_rpm = driver->engine_rpm;
        if (!driver->cruise_was_on && may_cruise(controls, vehicle, driver->cruise_kmh)) {
            driver->state = SP_DRIVE_CRUISING;
        }
    } else {
        if (!may_cruise(controls, vehicle, driver->cruise_kmh)) {
            driver->state = SP_DRIVE_READY;
        }
    }
    driver->cruise_was_on = controls->cruise;
}

static float full_pedal_kmh(const sp_controls *controls, const sp_tuning *tuning)
{
    const float usual_kmh = (controls->direction < 0.0f) ? tuning->reverse_speed_kmh : tuning->forward_speed_kmh;

    return controls->creep ? sp_min(usual_kmh, tuning->creep_speed_kmh) : usual_kmh;
}

/* From the limit itself up to the top speed, and so to no limit, across a band. */
static float fading_kmh(float limit_kmh, float across)
{
    const sp_range band = {limit_kmh, sp_most_tuning.forward_speed_kmh};

    return sp_between(&band, sp_max(across, 0.0f));
}

/* Oil of an unknown temperature may be cold, or hot. */
static float speed_limit_kmh(const sp_tuning *tuning, const sp_vehicle_state *vehicle, float engine_rpm)
{
    const sp_operator_parameters *parameters = &sp_operator_data;
    const float per_k = ((vehicle->failed_signals & SP_FAILED_OIL_TEMPERATURE) == 0u) ? parameters->per_oil_band_k
                                                                                      : 0.0f;
    const float cold_kmh = fading_kmh(tuning->cold_speed_kmh,
                                      per_k * (vehicle->oil_temperature_c - tuning->cold_oil_c));
    const float hot_kmh = fading_kmh(tuning->hot_speed_kmh, per_k * (tuning->hot_oil_c - vehicle->oil_temperature_c));
    const float idle_kmh = fading_kmh(tuning->idle_speed_kmh,
                                      parameters->per_idle_band_rpm * (engine_rpm - parameters->engine_rpm.min));

    return sp_min(sp_min(cold_kmh, hot_kmh), sp_min(idle_kmh, tuning->motor_speed_rpm / sp_demand_data.rpm_per_kmh));
}

/* The other mode may ask for much more at the same pedal. It gets that only once the pedal is pressed further. */
static float after_a_change_of_mode(sp_operator *driver, const sp_controls *controls, float size_kmh)
{
    if (controls->automotive != driver->was_automotive) {
        driver->mode_kmh = driver->size_kmh;
        driver->mode_pedal = controls->drive_pedal;
    }
    driver->was_automotive = controls->automotive;
    driver->mode_pedal = sp_min(driver->mode_pedal, controls->drive_pedal);
    if ((size_kmh == 0.0f) || (controls->drive_pedal > (driver->mode_pedal + sp_operator_data.further_pedal))) {
        driver->mode_kmh = 0.0f;
    }
    driver->size_kmh = (driver->mode_kmh > 0.0f) ? sp_min(size_kmh, driver->mode_kmh) : size_kmh;
    return driver->size_kmh;
}

static float wanted_kmh(sp_operator *driver, const sp_controls *controls, const sp_tuning *tuning,
                        const sp_vehicle_state *vehicle)
{
    const float half_pedal_pct = controls->automotive ? tuning->automotive_half_pedal_pct : tuning->work_half_pedal_pct;
    const float full_kmh = full_pedal_kmh(controls, tuning);
    const float limit_kmh = sp_min(speed_limit_kmh(tuning, vehicle, driver->engine_rpm), full_kmh);
    const float left_by_inching = 1.0f - along_curve(controls->inch_pedal, tuning->inch_half_pedal_pct);
    float size_kmh = after_a_change_of_mode(driver, controls,
                                            sp_min(full_kmh * along_curve(driver->pedal, half_pedal_pct), limit_kmh));

    if (driver->state == SP_DRIVE_CRUISING) { /* What a limit has taken away does not come back by itself. */
        const float reach_kmh = LOADED_SHARE * sp_model_data.top_ratio * driver->engine_rpm /
                                (sp_model_data.per_knee * sp_demand_data.rpm_per_kmh);
        const float most_kmh = sp_min(limit_kmh, sp_max(reach_kmh, sp_abs(vehicle->speed_kmh)));

        driver->cruise_kmh = sp_clamp(driver->cruise_kmh, -most_kmh, most_kmh);
        size_kmh = sp_max(sp_abs(driver->cruise_kmh), size_kmh);
    }
    size_kmh *= left_by_inching;
    const bool stopping = (driver->state == SP_DRIVE_LOCKED) || sp_operator_braking(controls);

    return (stopping || (size_kmh < SP_NEUTRAL_KMH))
               ? 0.0f
               : (controls->direction * sp_max(size_kmh, sp_operator_data.least_kmh));
}

/* A shaken foot must not shake the engine, so the last of a fall is slow while the pedal is pressed. */
static float unshaken_rpm(const sp_operator *driver, float wanted_rpm)
{
    const sp_operator_parameters *parameters = &sp_operator_data;
    const float shaken_rpm = parameters->shaken_pedal * (parameters->engine_rpm.max - parameters->engine_rpm.min);
    const bool pressed = (driver->state != SP_DRIVE_LOCKED) && (driver->pedal > 0.0f);
    const float kept = pressed ? (1.0f - (0.25f * parameters->pedal_gain)) : 0.0f;

    return wanted_rpm + (kept * sp_clamp(driver->engine_rpm - wanted_rpm, 0.0f, shaken_rpm));
}

/* The engine stays up for a vehicle that is still fast, or that it still pulls up a hill: at idle it would stall. */
static float automotive_rpm(const sp_operator *driver, const sp_tuning *tuning, const sp_vehicle_state *vehicle)
{
    const sp_operator_parameters *parameters = &sp_operator_data;
    const float motor_rpm = sp_max(sp_abs(driver->speed_kmh), sp_abs(vehicle->speed_kmh)) * sp_demand_data.rpm_per_kmh;
    const float pedal = (driver->state == SP_DRIVE_LOCKED) ? 0.0f : driver->pedal;
    const float pedal_rpm = sp_between(&parameters->engine_rpm, along_curve(pedal, tuning->engine_half_pedal_pct));
    float wanted_rpm = unshaken_rpm(driver, sp_max(pedal_rpm, motor_rpm * parameters->engine_per_motor_rpm));

    if (driver->state == SP_DRIVE_CRUISING) {
        wanted_rpm = sp_max(wanted_rpm, driver->cruise_engine_rpm);
    }
    if ((sp_abs(vehicle->speed_kmh) > sp_abs(driver->speed_kmh)) && vehicle->labouring) {
        wanted_rpm = sp_max(wanted_rpm, driver->engine_rpm);
    }
    return wanted_rpm;
}

/* An idling engine has nothing in hand for a brake or a sudden pull, so it rises with the demand. The speed
 * itself only keeps it up in a stop: as feedback it would oscillate. */
static float least_rpm(const sp_operator *driver, const sp_vehicle_state *vehicle)
{
    const float speed_kmh = sp_max(sp_abs(driver->speed_kmh),
                                   sp_abs(vehicle->speed_kmh) - sp_operator_data.reserve_kmh);

    return sp_operator_data.engine_rpm.min +
           (sp_operator_data.reserve_rpm * sp_share((speed_kmh / sp_operator_data.reserve_kmh) - 1.0f));
}

/* At a standstill the lever acts at once. On the move the set-point glides, so that the ratio can keep up with it. */
static void set_engine_rpm(sp_operator *driver, const sp_controls *controls, const sp_tuning *tuning,
                           const sp_vehicle_state *vehicle)
{
    const sp_operator_parameters *parameters = &sp_operator_data;
    const float asked_rpm = controls->automotive ? automotive_rpm(driver, tuning, vehicle) : controls->engine_lever_rpm;
    const bool held = (driver->state == SP_DRIVE_LOCKED) && vehicle->stroked; /* A safe stop never raises it. */
    const float most_rpm = held ? driver->engine_rpm : parameters->engine_rpm.max;
    const float wanted_rpm = sp_max(sp_min(sp_max(asked_rpm, unshaken_rpm(driver, least_rpm(driver, vehicle))),
                                           most_rpm),
                                    parameters->engine_rpm.min);
    float next_rpm = wanted_rpm;

    if (controls->automotive || driver->gliding || vehicle->stroked) {
        /* A fall begins from where eco mode has the engine, or that could raise it above the lever. */
        const float running_rpm = (vehicle->lowered_rpm > 0.0f) ? sp_max(vehicle->lowered_rpm, wanted_rpm)
                                                                : driver->engine_rpm;
        const float from_rpm = sp_max(sp_min(driver->engine_rpm, running_rpm), parameters->engine_rpm.min);
        /* Cold swash plates could not take the ratio down as fast: the vehicle would surge, or the engine stall. */
        const float slowdown = sp_max(vehicle->slowdown, 1.0f);
        const float rise_rpm = parameters->engine_rise_rpm / slowdown;
        const float fall_rpm = parameters->engine_fall_rpm / (vehicle->labouring ? slowdown : 1.0f);

        next_rpm = sp_clamp(wanted_rpm, from_rpm - fall_rpm, from_rpm + rise_rpm);
    }
    driver->gliding = controls->automotive || (next_rpm != wanted_rpm);
    driver->engine_rpm = next_rpm;
}

/* A vehicle that speeds up takes the driver's foot off the pedal, and that loop would oscillate. So the last of
 * any change comes through a lag. A release comes at once. That lag is long in a fast gear, so a shorter one keeps it from
 * asking for much more than the pedal does. */
static void steady_the_pedal(sp_operator *driver, float pedal)
{
    const float band = sp_min(sp_operator_data.shaken_pedal, 0.5f * pedal);

    sp_filter(&driver->pedal, pedal, sp_operator_data.pedal_gain);
    sp_filter(&driver->pedal, sp_min(driver->pedal, LAGGING_SHARE * pedal), sp_lag_gain(LAGGING_S));
    driver->pedal = sp_clamp(driver->pedal, pedal - band, pedal + band);
}

void sp_operator_step(sp_operator *driver, const sp_controls *controls, const sp_tuning *tuning,
                      const sp_vehicle_state *vehicle)
{
    choose_state(driver, controls, vehicle);
    steady_the_pedal(driver, controls->drive_pedal);
    driver->speed_kmh = wanted_kmh(driver, controls, tuning, vehicle);
    set_engine_rpm(driver, controls, tuning, vehicle);
}
