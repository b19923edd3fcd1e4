#include "sp_engine_sensor.h"

#include "sp_debounce.h"

#define NEWEST (SP_ENGINE_CHANGES - 1u)

static const sp_plausibility_parameters *const parameters = &sp_plausibility_data;

/* By how much the middle change stands out from the others is a step, unless a spike of the pressure explains it. */
static void look_for_a_step(sp_engine_sensor *sensor)
{
    const float *change = sensor->change_rpm;
    const float least = sp_min(sp_min(change[0], change[1]), sp_min(change[3], change[4]));
    const float most = sp_max(sp_max(change[0], change[1]), sp_max(change[3], change[4]));
    const float step_rpm = change[2] - sp_clamp(change[2], least, most);
    const float spike_bar = sp_max(sp_abs(sensor->change_bar[1]), sp_abs(sensor->change_bar[3]));
    const float explained_rpm = parameters->engine_step_rpm + (parameters->jump_rpm_per_bar * spike_bar);

    if (sp_engine_sensor_stepped(sensor) && ((step_rpm / sensor->step_rpm) < -0.5f)) {
        sensor->step_rpm = 0.0f;
    } else {
        sensor->step_rpm = (sp_abs(step_rpm) > explained_rpm) ? step_rpm : sensor->step_rpm;
    }
}

void sp_engine_sensor_step(sp_engine_sensor *sensor, const sp_measurement *measurement, float pressure_bar,
                           float unloaded_rpm)
{
    /* An engine that starts or stops may report that in steps. */
    const bool fresh = sp_pump_rpm_in_range(measurement->pump_rpm) &&
                       (measurement->pump_rpm > sp_checks_data.stalled_rpm) &&
                       (measurement->sensor_count != sensor->sensor_count);

    sensor->sensor_count = measurement->sensor_count;
    if (fresh) {
        for (uint32_t i = 0u; i < NEWEST; i++) {
            sensor->change_rpm[i] = sensor->change_rpm[i + 1u];
            sensor->change_bar[i] = sensor->change_bar[i + 1u];
        }
        sensor->change_rpm[NEWEST] = measurement->pump_rpm - sensor->rpm;
        sensor->change_bar[NEWEST] = pressure_bar - sensor->pressure_bar;
        sensor->rpm = measurement->pump_rpm;
        sensor->pressure_bar = pressure_bar;
    }
    if (sp_count_while(&sensor->readings, fresh, SP_ENGINE_CHANGES + 1u)) {
        look_for_a_step(sensor);
    }
    if (fresh && (sp_abs(measurement->pump_rpm - unloaded_rpm) < parameters->engine_step_rpm)) {
        sensor->step_rpm = 0.0f;
    }
}
