/* A Kalman filter on the first two equations of sp_model.h. Either reading may be absent. */
#ifndef SP_DRIVELINE_FILTER_H
#define SP_DRIVELINE_FILTER_H

#include "sp_model.h"

#define SP_PRESSURE 0u
#define SP_SPEED 1u
#define SP_LOAD 2u       /* slope, pull and payload, and whatever else the friction leaves out */
#define SP_FLOW_ERROR 3u /* the valve's threshold, play and gain, and wear */
#define SP_DRIVELINE_STATES 4u

typedef struct {
    float estimate[SP_DRIVELINE_STATES];
    float covariance[SP_DRIVELINE_STATES][SP_DRIVELINE_STATES];
    float innovation[2]; /* of each reading, the last */
    float misfit[2];     /* the mean square of its change: a lasting one is a disturbance, and no misfit */
} sp_driveline_filter;

/* All but the readings are means over the sample just past. */
typedef struct {
    float pump_flow;
    float motor;
    float leakage;
    float friction;
    float stroked;  /* how far the pump's swash plate has moved */
    float coldness; /* a factor on the readings' noise: in cold oil the plates' lag is uncertain */
    float blocked;  /* from 0 to 1: the wheels stand under pressure */
    float pressure;
    float speed;
    float speed_change; /* of that reading, since the last */
    bool pressure_seen;
    bool speed_seen;
} sp_driveline_sample;

/* On a machine that has been steady. */
void sp_driveline_filter_start(sp_driveline_filter *filter, const sp_driveline_sample *sample);
void sp_driveline_filter_step(sp_driveline_filter *filter, const sp_driveline_sample *sample);

#endif
