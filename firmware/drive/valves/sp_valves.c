#include "sp_valves.h"

#include "sp_model.h"

static float current_ma(float stroke, float threshold_ma, float end_ma)
{
    return sp_clamp(threshold_ma + (stroke * (end_ma - threshold_ma)), 0.0f, end_ma);
}

/* Both are distances from where a swash plate rests without a current. */
static float led_cc(float now_cc, float last_cc, float lead_samples)
{
    return now_cc - (lead_samples * sp_max(last_cc - now_cc, 0.0f));
}

/* The pump's command has the deadband in it, whose edge is the threshold. */
void sp_valves_currents(const sp_tuning *tuning, float lead_samples, float last_pump_cc, float last_motor_cc,
                        sp_drive_outputs *outputs)
{
    const sp_allocation_parameters *units = &sp_allocation_data;
    const float direction = sp_direction(outputs->command.pump_cc);
    const float pump_cc = led_cc(direction * outputs->command.pump_cc, direction * last_pump_cc, lead_samples);
    const float shrunk_cc = led_cc(units->motor_cc.max - outputs->command.motor_cc, units->motor_cc.max - last_motor_cc,
                                   lead_samples);
#if SP_TWO_POSITION_MOTOR
    const float motor_cc = outputs->command.motor_cc;

    (void)shrunk_cc;
#else
    const float motor_cc = units->motor_cc.max - sp_max(shrunk_cc, 0.0f);
#endif

    outputs->forward_ma = 0.0f;
    outputs->reverse_ma = 0.0f;
    outputs->motor_ma = 0.0f;
    if (pump_cc > 0.0f) {
        const float stroke = ((pump_cc / units->pump_cc.max) - units->deadband) / (1.0f - units->deadband);

        if (direction > 0.0f) {
            outputs->forward_ma = current_ma(stroke, tuning->forward_threshold_ma, tuning->forward_end_ma);
        } else {
            outputs->reverse_ma = current_ma(stroke, tuning->reverse_threshold_ma, tuning->reverse_end_ma);
        }
    }
    if (motor_cc != units->unpowered_motor_cc) {
        outputs->motor_ma = current_ma((motor_cc - units->unpowered_motor_cc) /
                                           (units->powered_motor_cc - units->unpowered_motor_cc),
                                       tuning->motor_threshold_ma, tuning->motor_end_ma);
    }
}
