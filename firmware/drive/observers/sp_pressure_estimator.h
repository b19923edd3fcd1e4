/* The pressure of a machine that has no sensor for it: a Kalman filter on two balances of sp_model.h.
 *
 *   motor * speed = pump * engine * (1 + gain - wear) + offset * engine - leakage * pressure
 *   engine's load = pump_torque * pump * pressure + working torque + governor's drift
 *
 * Neither gives the pressure alone, since each has unknowns of its own. But those change slowly or seldom, so the filter
 * learns them as the stroke and the load change, and a new load is what shows in both balances at once.
 */
#ifndef SP_PRESSURE_ESTIMATOR_H
#define SP_PRESSURE_ESTIMATOR_H

#include "sp_engine_observer.h"

#if !SP_PRESSURE_SENSOR
#define SP_ESTIMATED_PRESSURE 0u
#define SP_VALVE_OFFSET 1u   /* the error of its threshold, and its hysteresis */
#define SP_VALVE_GAIN 2u     /* the error of its gain */
#define SP_PUMP_WEAR 3u      /* the share of the flow that leaks toward the lower pressure */
#define SP_WORKING_TORQUE 4u /* the working hydraulics, and the drag of cold oil */
#define SP_GOVERNOR_DRIFT 5u /* the error of an isochronous governor's modelled torque */
#define SP_ESTIMATOR_STATES 6u

typedef struct {
    float estimate[SP_ESTIMATOR_STATES];
    float covariance[SP_ESTIMATOR_STATES][SP_ESTIMATOR_STATES];
    float stroke_rate; /* the size of the pump's, filtered */
} sp_pressure_estimator;

typedef struct {
    float pump; /* the swash plates, behind their lags */
    float motor;
    float stroked;  /* how far the pump's swash plate has moved in this sample */
    float slowdown; /* of the swash plates, by cold oil */
    float speed;
    float leakage; /* without the stroke that a force-controlled pump loses */
    bool speed_seen;
    bool engine_seen;
} sp_estimator_sample;

void sp_pressure_estimator_start(sp_pressure_estimator *estimator, float pressure);

/* Call it after the engine's observer. It takes the governor's drift out of that. */
void sp_pressure_estimator_step(sp_pressure_estimator *estimator, const sp_estimator_sample *sample,
                                sp_engine_observer *engine);
#endif

#endif
