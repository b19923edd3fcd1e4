#include "sp_motor_sensor.h"

#include "sp_debounce.h"

static const sp_plausibility_parameters *const parameters = &sp_plausibility_data;

static void look_for_a_jump(sp_motor_sensor *sensor, float change_rpm)
{
    if (sp_motor_sensor_jumped(sensor) && ((change_rpm / sensor->jump_rpm) < -0.5f)) {
        sensor->jump_rpm = 0.0f;
    } else if (sp_abs(change_rpm) > (parameters->motor_jump_rpm + (2.0f * sensor->change_rpm))) {
        sensor->jump_rpm = change_rpm;
    } else {
        sensor->change_rpm = sp_abs(change_rpm);
    }
}

/* An open relief valve takes any flow, and leakage takes some as the pressure changes. A standstill is what no flow and
 * no pressure give, whatever they were as it began. */
static bool is_frozen(sp_motor_sensor *sensor, bool unchanged, const sp_motor_flow *flow)
{
    const bool watched = unchanged && (sp_abs(flow->pressure_bar) < parameters->slipping_bar);

    if (!watched) {
        sensor->flow_rpm = flow->flow_rpm;
        sensor->pressure_bar = flow->pressure_bar;
    }
    if (sensor->rpm == 0.0f) {
        sensor->flow_rpm = (sp_range){0.0f, 0.0f};
        sensor->pressure_bar = 0.0f;
    }
    const float moved_rpm = sp_max(flow->flow_rpm.min - sensor->flow_rpm.max,
                                   sensor->flow_rpm.min - flow->flow_rpm.max);
    const float slipped_rpm = flow->slip_rpm_per_bar * sp_abs(flow->pressure_bar - sensor->pressure_bar);

    return sp_count_while(&sensor->unchanged_for, watched, sp_checks_data.debounce_samples) &&
           (moved_rpm > (flow->play_rpm + slipped_rpm));
}

void sp_motor_sensor_step(sp_motor_sensor *sensor, const sp_measurement *measurement, const sp_motor_flow *flow)
{
    const bool fresh = sp_motor_rpm_in_range(measurement->motor_rpm) &&
                       (measurement->sensor_count != sensor->sensor_count);
    const bool comparable = fresh && sensor->fresh;
#if SP_SPEED_HAS_A_SIGN
    const float rpm = measurement->motor_rpm;
#else
    const float rpm = sp_abs(measurement->motor_rpm);
#endif

    if (comparable) {
        look_for_a_jump(sensor, rpm - sensor->rpm);
    }
    const bool unchanged = comparable && (rpm == sensor->rpm);

    sensor->rpm = fresh ? rpm : sensor->rpm;
    sensor->frozen = is_frozen(sensor, unchanged, flow);
    sensor->sensor_count = measurement->sensor_count;
    sensor->fresh = fresh;
}
