/* What an engine speed's own course says of its sensor. A load that comes on goes on slowing the engine. So a change that
 * stands out from those around it is a step of the reading, even if the engine could change as fast. */
#ifndef SP_ENGINE_SENSOR_H
#define SP_ENGINE_SENSOR_H

#include "sp_parameters.h"

/* The change in question, with two on either side: a bus may renew the reading only in every other sample. */
#define SP_ENGINE_CHANGES 5u

/* Starts as all zero. */
typedef struct {
    float rpm; /* the last readings */
    float pressure_bar;
    uint32_t sensor_count;
    uint32_t readings;                   /* that were new and in range, in a row; it stops counting at enough */
    float change_rpm[SP_ENGINE_CHANGES]; /* the newest last */
    float change_bar[SP_ENGINE_CHANGES];
    float step_rpm; /* by which it has stepped, until it steps back or is borne out */
} sp_engine_sensor;

/* Call it in every sample. `pressure_bar` is the screened one. `unloaded_rpm` is the engine's lever while the pump is in neutral, and 0
 * otherwise: a reading that fits that is right, however it got there. */
void sp_engine_sensor_step(sp_engine_sensor *sensor, const sp_measurement *measurement, float pressure_bar,
                           float unloaded_rpm);

static inline bool sp_engine_sensor_stepped(const sp_engine_sensor *sensor)
{
    return sensor->step_rpm != 0.0f;
}

#endif
