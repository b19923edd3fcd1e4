#include "sp_motor_sensor.h"

#include "sp_debounce.h"

#define MISWIRED_SHARE 0.4f /* of a jump: a smaller one to exactly zero, or to the opposite, is a broken wire */
#define OPPOSITE_SHARE 0.3f /* of a reading: so near to its opposite is a change of its sign */
#define RECENT_SHARE 0.75f /* of a change, that counts a sample later: in its backlash a motor pauses, and catches up */
#define MIRRORED_S 0.82f   /* a vehicle that rolls back passes through the mirror image of its flow in less */
#define STUCK_S 0.52f      /* no turning motor reads exactly the same for so long */

static const sp_plausibility_parameters *const parameters = &sp_plausibility_data;

/* A motor that has been held runs through its backlash as it comes free, as fast as the pump's flow lets it. */
static bool has_come_free(float last_rpm, float rpm, const sp_motor_flow *flow)
{
    const sp_range by_flow = {sp_min(flow->flow_rpm.min, 0.0f), sp_max(flow->flow_rpm.max, 0.0f)};

    return (sp_abs(last_rpm) < flow->play_rpm) && sp_within(rpm, &by_flow) && (sp_abs(rpm) > sp_abs(last_rpm));
}

static void look_for_a_jump(sp_motor_sensor *sensor, float change_rpm, bool freed)
{
    const bool dropped = change_rpm == -sensor->rpm;
    const bool reversed = sp_abs(change_rpm + (2.0f * sensor->rpm)) < (OPPOSITE_SHARE * sp_abs(sensor->rpm));
    const float jump_rpm = ((dropped || reversed) ? MISWIRED_SHARE : 1.0f) * parameters->motor_jump_rpm;

    if (sp_motor_sensor_jumped(sensor) && ((change_rpm / sensor->jump_rpm) < -0.5f)) {
        sensor->jump_rpm = 0.0f;
    } else if (!freed && (sp_abs(change_rpm) > (jump_rpm + (2.0f * sensor->change_rpm)))) {
        sensor->jump_rpm = change_rpm;
    } else { /* A loose contact would otherwise pass for a vehicle that changes its speed as fast. */
        const bool flickering = dropped || ((sensor->rpm == 0.0f) && (sensor->unchanged_for == 0u));

        sensor->change_rpm = sp_max(flickering ? 0.0f : sp_abs(change_rpm), RECENT_SHARE * sensor->change_rpm);
    }
}

bool sp_motor_sensor_faulty(const sp_motor_sensor *sensor)
{
    return sp_motor_sensor_jumped(sensor) || sensor->frozen || (sensor->mirrored_s > MIRRORED_S);
}

bool sp_motor_sensor_stuck(const sp_motor_sensor *sensor)
{
    return sensor->stuck_s > STUCK_S;
}

/* Leakage takes some of the flow as the pressure rises. A standstill is what no flow and no pressure give,
 * whatever they were as it began; but the valve's threshold may be twice as far off as its play. */
static bool is_frozen(sp_motor_sensor *sensor, bool unchanged, const sp_motor_flow *flow)
{
    if (!unchanged) {
        sensor->flow_rpm = flow->flow_rpm;
        sensor->pressure_bar = flow->pressure_bar;
    }
    if (sensor->rpm == 0.0f) {
        sensor->flow_rpm = (sp_range){-flow->play_rpm, flow->play_rpm};
        sensor->pressure_bar = 0.0f;
    }
    const float leaked_rpm = flow->slip_rpm_per_bar * (flow->pressure_bar - sensor->pressure_bar);
#if SP_PRESSURE_SENSOR
    const float slipped_rpm = leaked_rpm;
#else /* A pressure that is estimated from a stuck reading would explain any slip. */
    const float slipped_rpm = (sp_motor_sensor_stuck(sensor) && (sensor->rpm != 0.0f)) ? 0.0f : leaked_rpm;
#endif
    const float risen_rpm = (flow->flow_rpm.min - sensor->flow_rpm.max) - sp_max(slipped_rpm, 0.0f);
    const float fallen_rpm = (sensor->flow_rpm.min - flow->flow_rpm.max) + sp_min(slipped_rpm, 0.0f);

    return sp_max(risen_rpm, fallen_rpm) > flow->play_rpm;
}

#if !SP_PRESSURE_SENSOR && SP_SPEED_HAS_A_SIGN
#define MIRRORED_SHARE 0.6f /* of the flow: the least that wear and an ordinary load leave of it */

/* A sensor with the wrong sign looks like a vehicle that rolls back, and no pressure tells the two apart. But a roll-back
 * does not keep to the speed that the flow would give the other way. */
static bool mirrors_the_flow(float rpm, const sp_motor_flow *flow)
{
    const sp_range against = (rpm < 0.0f) ? flow->flow_rpm : (sp_range){-flow->flow_rpm.max, -flow->flow_rpm.min};
    const sp_range mirror = {sp_max(MIRRORED_SHARE * against.min, flow->play_rpm), against.max + flow->play_rpm};

    return (against.min > 0.0f) && sp_within(sp_abs(rpm), &mirror);
}
#endif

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
        look_for_a_jump(sensor, rpm - sensor->rpm, has_come_free(sensor->rpm, rpm, flow));
    }
    /* An open relief valve takes any flow. */
    const bool unchanged = comparable && (rpm == sensor->rpm) &&
                           (sp_abs(flow->pressure_bar) < parameters->slipping_bar);
    const float compared_s = (measurement->pump_rpm != sensor->pump_rpm) ? SP_SAMPLE_TIME_S : 0.0f;

    sensor->stuck_s = (rpm == sensor->rpm) ? (sensor->stuck_s + compared_s) : 0.0f;
    sensor->pump_rpm = measurement->pump_rpm;
#if !SP_PRESSURE_SENSOR && SP_SPEED_HAS_A_SIGN
    const float mirroring_s = ((rpm != sensor->rpm) && mirrors_the_flow(rpm, flow)) ? SP_SAMPLE_TIME_S
                                                                                    : -SP_SAMPLE_TIME_S;

    sensor->mirrored_s = sp_clamp(sensor->mirrored_s + mirroring_s, 0.0f, 2.0f * MIRRORED_S);
#endif
    sensor->rpm = fresh ? rpm : sensor->rpm;
    sensor->steady = sp_count_while(&sensor->unchanged_for, unchanged, sp_checks_data.debounce_samples);
    sensor->frozen = (is_frozen(sensor, unchanged, flow) || sensor->frozen) && sensor->steady;
    sensor->sensor_count = measurement->sensor_count;
    sensor->fresh = fresh;
}
