#include "sp_valve_check.h"

/* A threshold does not move in the middle of a drive, shifts the stroke by no more than is accepted, turns nothing in
 * neutral, and does not reverse the motor. A sensor that fails does one of those. */
uint32_t sp_valve_check_step(sp_valve_check *check, const sp_health *health, const sp_observer *observer,
                             float motor_rpm, uint32_t failed_signals)
{
    const sp_calibration_parameters *const parameters = &sp_calibration_data;
    const float stroke = sp_abs(observer->pump);
    const float flow = (sp_abs(motor_rpm) / sp_model_data.unit_speed_rpm) * observer->motor;
    const float shift = sp_abs(stroke - (flow / observer->engine.speed));
    const bool in_neutral = stroke < (0.1f * parameters->travels.min);
    const uint32_t enough = parameters->settling_samples / 3u;
    uint32_t *agreed_for = &check->agreed_for[(observer->pump < 0.0f) ? 1u : 0u];

    if (*agreed_for < enough) {
        (void)sp_count_while(agreed_for, (stroke > parameters->travels.max) && (shift < sp_model_data.valve_error),
                             enough);
    }
    if (check->beyond_for < sp_checks_data.debounce_samples) {
        (void)sp_count_while(&check->beyond_for,
                             shift > (in_neutral ? parameters->travels.min : -parameters->currents.min),
                             sp_checks_data.debounce_samples);
    }
    if (!sp_health_not_following(health)) {
        check->on_a_doubtful_coil = !in_neutral && (*agreed_for < enough) && (health->motor_sensor.mirrored_s == 0.0f);
        check->beyond_for = 0u;
    }
    const bool valve = sp_health_not_following(health) && check->on_a_doubtful_coil &&
                       (check->beyond_for < sp_checks_data.debounce_samples);

    return valve ? (failed_signals ^ (SP_FAILED_MOTOR_SPEED | SP_FAILED_VALVE_CALIBRATION)) : failed_signals;
}
