#include "sp_engine_sensor.h"

#define KEPT 3u

static const sp_plausibility_parameters *const parameters = &sp_plausibility_data;

/* By how much the last change stands out from those on either side, beyond what a spike of the pressure explains. */
static float last_step_rpm(const sp_engine_sensor *sensor, float rpm, float pressure_bar)
{
    const float before = sensor->rpm[1] - sensor->rpm[2];
    const float change = sensor->rpm[0] - sensor->rpm[1];
    const float after = rpm - sensor->rpm[0];
    const float step = change - sp_clamp(change, sp_min(before, after), sp_max(before, after));
    const float spike_bar = sp_max(sp_abs(sensor->pressure_bar[1] - sensor->pressure_bar[2]),
                                   sp_abs(pressure_bar - sensor->pressure_bar[0]));

    return (sp_abs(step) > (parameters->engine_step_rpm + (parameters->jump_rpm_per_bar * spike_bar))) ? step : 0.0f;
}

void sp_engine_sensor_step(sp_engine_sensor *sensor, const sp_measurement *measurement, float pressure_bar)
{
    const bool fresh = sp_pump_rpm_in_range(measurement->pump_rpm) &&
                       (measurement->sensor_count != sensor->sensor_count);

    sensor->sensor_count = measurement->sensor_count;
    if (!fresh) {
        sensor->known = 0u;
        return;
    }
    if (sensor->known == KEPT) {
        const float step = last_step_rpm(sensor, measurement->pump_rpm, pressure_bar);

        if (step != 0.0f) {
            sensor->step_rpm = ((step * sensor->step_rpm) < 0.0f) ? 0.0f : step;
        }
    } else {
        sensor->known++;
    }
    for (uint32_t i = KEPT - 1u; i > 0u; i--) {
        sensor->rpm[i] = sensor->rpm[i - 1u];
        sensor->pressure_bar[i] = sensor->pressure_bar[i - 1u];
    }
    sensor->rpm[0] = measurement->pump_rpm;
    sensor->pressure_bar[0] = pressure_bar;
}
