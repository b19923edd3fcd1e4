/* With stiff oil the motor turns with the pump's flow, and the engine turns as its set-point asks. So each of the two
 * speeds has two witnesses. Blocked wheels are not a sensor fault: at the relief pressure, any lower speed fits. */
#ifndef SP_PLAUSIBILITY_H
#define SP_PLAUSIBILITY_H

#include "sp_motor_sensor.h"

/* When the engine's reading last changed. */
typedef struct {
    float pump_rpm;
    float torque_nm;
    float motor_rpm;
    float motor_share; /* of the speed that the pump's flow gives */
    uint32_t samples_ago;
} sp_last_change;

/* Starts as all zero, in neutral. */
typedef struct {
    float usual_ratio;       /* behind the data sheet's swash plates */
    sp_range possible_ratio; /* with swash plates of any speed, from the slowest up */
    float engine_rpm;        /* the set-point, as slowly as an engine may rise to it */
    float motor_rpm;         /* as last expected */
    float shrunk_cc;         /* by which the slowest two-position motor is below its largest */
    sp_last_change engine_changed;
    uint32_t drifting; /* counts up while the motor's speed is a little off, and down while it is not */
    float unseen_bar;  /* the load that may be there, whatever the pressure reads */
    bool engine_seen;  /* a first reading has nothing to jump from */
} sp_plausibility;

typedef struct {
    float pump_rpm;
    float motor_rpm;
    float motor_change_rpm; /* since the last sample */
} sp_expected_speeds;

typedef struct {
    bool pump_plausible;
    bool motor_plausible;
} sp_speed_findings;

/* On a machine that has been steady under the last command. */
void sp_plausibility_start(sp_plausibility *plausibility, float lever_rpm, const sp_command *last);

/* Call both in every sample, in this order. `screened` has this sample's lever and oil, and the last speeds. */
sp_expected_speeds sp_plausibility_expect(sp_plausibility *plausibility, const sp_measurement *screened,
                                          const sp_command *last, bool oil_seen, bool stale);
sp_speed_findings sp_plausibility_check(sp_plausibility *plausibility, const sp_measurement *measurement,
                                        const sp_measurement *screened, bool pump_failed, bool motor_failed);

/* As of this sample, once that has been expected. */
sp_motor_flow sp_plausibility_flow(const sp_plausibility *plausibility, const sp_measurement *screened);

#endif
