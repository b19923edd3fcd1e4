/* The engine's set-point while a vehicle drives: eco mode's, or the lever's, and no faster than the ratio can follow. */
#ifndef SP_SET_POINT_H
#define SP_SET_POINT_H

#include "sp_eco.h"
#include "sp_observer.h"

typedef struct {
    sp_eco eco;
    float eco_rpm;       /* the set-point of eco mode, or 0 */
    float issued_rpm;    /* the engine's set-point, as last issued */
    uint32_t dwell_left; /* samples, before eco mode may lower the set-point again */
} sp_set_point;

typedef struct {
    const sp_measurement *screened;
    const sp_observer *observer;
    float demand; /* the speed that is asked for, per unit */
    bool sound;   /* no signal has failed */
    bool gliding; /* it is on the move, and no drive function smooths the lever */
} sp_set_point_situation;

void sp_set_point_start(sp_set_point *set_point, const sp_measurement *screened, const sp_observer *observer);

/* `command` arrives as the last one. It gets the set-point, and the estimates of efficiency and leakage. */
void sp_set_point_step(sp_set_point *set_point, const sp_set_point_situation *now, sp_command *command);

#endif
