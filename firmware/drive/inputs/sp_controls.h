/* The health of the operator's controls. A bad sample is withheld and counted, as a sensor's is. */
#ifndef SP_CONTROLS_H
#define SP_CONTROLS_H

#include "sp_drive_signals.h"
#include "sp_parameters.h"

#define SP_CONTROLS 8u /* the bits of `failed_controls` */

/* Starts as all zero. Each holds its last good sample, and a pedal is a share of its live travel. */
typedef struct {
    float drive_pedal; /* 0 once it has failed */
    float inch_pedal;
    float service_brake;
    float engine_lever_rpm;
    float direction; /* 1, 0 or -1 */
    bool parking_switch;
    bool seat;
    bool automotive;
    bool eco;
    bool creep;
    bool cruise;
    bool steady;          /* this sample of the direction and the seat agrees with the above */
    bool seen;            /* it has had a sample */
    float brake_pedal;    /* the service brake's last good sample */
    uint32_t switches[2]; /* the last two, with a bit for each switch */
    uint32_t bad;         /* a bit for each control whose last sample was bad */
    uint32_t failed;      /* and for each that has failed */
    uint32_t counts[SP_CONTROLS];
} sp_controls;

void sp_controls_step(sp_controls *controls, const sp_drive_inputs *inputs);

#endif
