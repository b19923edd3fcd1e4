/* The hill hold hands the vehicle over to the parking brake, and takes it back.
 *
 *   RELEASED --(it stands: on a hill, locked or overdue at once, otherwise after a while)--> APPLYING --(its time)--> APPLIED
 *   APPLYING, APPLIED --(a demand)--> PRELOADING --(the pressure is there or overdue, or it moves)--> RELEASED
 *   PRELOADING --(the demand goes)--> APPLIED
 *
 * Preloading strokes the pump against the brake, so that the oil carries the vehicle when the brake lets go.
 */
#ifndef SP_PARKING_H
#define SP_PARKING_H

#include "sp_parameters.h"

typedef struct {
    float wanted_kmh;
    float pressure_bar;
    float motor_rpm;
    float load_bar;   /* what the ground takes, as far as it is seen; positive if that needs a forward drive */
    float delay_s;    /* on the level, a shorter stop is part of the work */
    bool brake_open;  /* it has let go altogether */
    bool standing;    /* the supervisor asks for the parking brake */
    bool urgent;      /* it is rolling back, the drive is locked, or the stop is overdue */
    bool braked;      /* by the driver, which hides the load */
    bool may_preload; /* the sensors are sound */
} sp_parking_situation;

/* Starts as all zero, and so applied. */
typedef struct {
    uint32_t state; /* SP_PARKING_... */
    uint32_t samples;
    float standing_s;
    float load_bar; /* as it was last seen */
} sp_parking;

/* Returns the pressure that the pump is to have by the time that the brake lets go. */
float sp_parking_step(sp_parking *parking, const sp_parking_situation *now);

#endif
