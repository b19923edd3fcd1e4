/* The health of each input. A bad sample is withheld and counted, and a model stands in for it.
 *
 *   speed or pressure sensor failed   limp-home: open loop, latched once the vehicle has been driven with it
 *   temperature sensor failed         the data sheet's temperature, and no eco mode
 *   demand or lever failed, stale sensors, lost link, stalled engine   a safe stop
 */
#ifndef SP_HEALTH_H
#define SP_HEALTH_H

#include "sp_debounce.h"
#include "sp_engine_sensor.h"
#include "sp_plausibility.h"

typedef struct {
    uint32_t count;
    uint32_t status; /* SP_STATUS_OK, or why it has failed */
    bool latched;
} sp_signal_health;

/* When the pressure's reading last changed. */
typedef struct {
    float pressure_bar;
    float motor_rpm;
    uint32_t samples_ago;
} sp_pressure_change;

/* Starts as all zero. */
typedef struct {
    sp_measurement screened; /* it holds no sample that failed a check */
    sp_signal_health demand;
    sp_signal_health lever;
    sp_signal_health pressure;
    sp_signal_health pump_speed;
    sp_signal_health motor_speed;
    sp_signal_health temperature;
    sp_heartbeat sensors;
    sp_heartbeat link;
    bool stale;
    bool silent;
    sp_pressure_change pressure_changed;
    sp_plausibility plausibility;
    sp_engine_sensor engine_sensor;
    sp_motor_sensor motor_sensor;
} sp_health;

static inline bool sp_has_failed(const sp_signal_health *signal)
{
    return signal->status != SP_STATUS_OK;
}

/* The motor's speed does not fit the command. Either its sensor has failed, or a valve. */
static inline bool sp_health_not_following(const sp_health *health)
{
    return health->motor_speed.status == SP_STATUS_IMPLAUSIBLE;
}

static inline bool sp_health_speeds_are_sound(const sp_health *health)
{
    return !sp_has_failed(&health->motor_speed) && !sp_has_failed(&health->pump_speed) && !health->stale;
}

/* Before the first sample after key-on or a reset. The swash plates may be anywhere between neutral and the ratio that
 * the speeds show, and the sensors that `last` names as failed stay so. */
void sp_health_wake(sp_health *health, const sp_command *last, float engine_rpm, float seen_ratio);

/* On a machine that has been steady under the last command. */
void sp_health_start(sp_health *health, const sp_measurement *measurement, const sp_command *last);

/* Call it in every sample. `driving` latches the sensors that have failed. */
void sp_health_step(sp_health *health, const sp_measurement *measurement, const sp_command *last, bool driving);

/* Each returns SP_STATUS_OK, or the reason. */
uint32_t sp_health_must_stop(const sp_health *health);
uint32_t sp_health_must_limp(const sp_health *health);

uint32_t sp_health_failed_signals(const sp_health *health);

#endif
