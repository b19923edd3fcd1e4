/* What a motor speed's own course says of its sensor. A mismatch with the command may be a valve's fault too; but oil and
 * tyres make every true change of speed begin gradually, and no true speed stays the same while the pump's flow changes. */
#ifndef SP_MOTOR_SENSOR_H
#define SP_MOTOR_SENSOR_H

#include "sp_parameters.h"

/* What the reading is held against. */
typedef struct {
    sp_range flow_rpm; /* the speeds that the slowest and the fastest swash plates give */
    float play_rpm;    /* that the valve's threshold and play may take of a change */
    float pressure_bar;
    float slip_rpm_per_bar;
} sp_motor_flow;

/* Starts as all zero. */
typedef struct {
    float rpm; /* the last reading that was in range */
    uint32_t sensor_count;
    bool fresh;       /* that was a new one, in the last sample */
    float change_rpm; /* the size of the last change that was no jump */
    float jump_rpm;   /* by which it has jumped, until it jumps back */
    uint32_t unchanged_for;
    sp_range flow_rpm; /* these two as they were when it last changed */
    float pressure_bar;
    bool steady;      /* the reading has not changed for the debounce time */
    bool frozen;      /* it is steady, though the pump's flow has changed */
    float pump_rpm;   /* the engine's last reading */
    float stuck_s;    /* time for which only the engine's reading has changed */
    float mirrored_s; /* rises while the reading is the opposite of the flow, and falls otherwise */
} sp_motor_sensor;

/* Call it in every sample. */
void sp_motor_sensor_step(sp_motor_sensor *sensor, const sp_measurement *measurement, const sp_motor_flow *flow);

static inline bool sp_motor_sensor_jumped(const sp_motor_sensor *sensor)
{
    return sensor->jump_rpm != 0.0f;
}

/* The reading lacks the noise that the engine's has. It is no fault by itself: standing wheels read so too. */
bool sp_motor_sensor_stuck(const sp_motor_sensor *sensor);

bool sp_motor_sensor_faulty(const sp_motor_sensor *sensor);

#endif
