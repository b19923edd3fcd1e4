/* What an engine speed's own course says of its sensor. A load that comes on goes on slowing the engine. So a change
 * that is unlike both the one before and the one after is a step of the reading, even if the engine could change as fast. */
#ifndef SP_ENGINE_SENSOR_H
#define SP_ENGINE_SENSOR_H

#include "sp_parameters.h"

/* Starts as all zero. */
typedef struct {
    float rpm[3]; /* the last readings, the newest first */
    float pressure_bar[3];
    uint32_t known; /* how many of them were new, in range, and in a row */
    uint32_t sensor_count;
    float step_rpm; /* by which it has stepped, until it steps back */
} sp_engine_sensor;

/* Call it in every sample. `pressure_bar` is the screened one. */
void sp_engine_sensor_step(sp_engine_sensor *sensor, const sp_measurement *measurement, float pressure_bar);

static inline bool sp_engine_sensor_stepped(const sp_engine_sensor *sensor)
{
    return sensor->step_rpm != 0.0f;
}

#endif
