/* The calibration of the pedals' end stops and of the valves' currents. docs/guide/ecu.md is the driver's guide.
 *
 *   OFF --(`calibrate` goes to 1: parked, seated, in neutral)--> PEDALS --> FORWARD --> REVERSE --> MOTOR --> DONE
 *   any step --(a fault, a slope, no answer from a valve, too far from the start, the seat left)--> FAILED
 *   any --(`calibrate` goes to 0)--> OFF
 *
 * A coil has a current only while the driver holds the lever its way and the pedal down. So the monitor sees a demand,
 * and guards the routine as it does any drive. Meanwhile the controller is locked, and is shown a standing vehicle.
 */
#ifndef SP_CALIBRATION_H
#define SP_CALIBRATION_H

#include "sp_operator.h"
#include "sp_sweep.h"

/* Starts as all zero. */
typedef struct {
    uint32_t state;    /* SP_CALIBRATION_... */
    bool may_start;    /* `calibrate` has been 0 since key-on, and since the last start */
    bool rested;       /* the controls have been at rest since the pedals were learnt */
    bool found;        /* in this sample: `tuning` is to be taken */
    uint32_t held_for; /* samples, for which the driver has held this step's controls */
    sp_range drive_pedal_pct;
    sp_range inch_pedal_pct;
    float position_m;
    float zero_bar;     /* what the pressure reads in neutral */
    float threshold_ma; /* the last that it found */
    float crawl_stroke; /* as commanded in the motor's step */
    float stroke;       /* and as the crawl shows it */
    sp_sweep sweep;
    sp_tuning tuning;
} sp_calibration;

typedef struct {
    const sp_controls *controls;
    const sp_tuning *tuning; /* in force */
    bool sound;              /* the controller is running, and no input has failed */
    bool parked;
    float fluidity; /* of the oil */
} sp_calibration_situation;

static inline bool sp_calibration_is_running(const sp_calibration *calibration)
{
    return (calibration->state >= SP_CALIBRATION_PEDALS) && (calibration->state <= SP_CALIBRATION_MOTOR);
}

/* The inputs as the drive function takes them: each pedal between its end stops, and during the routine a standing
 * vehicle with its engine's lever at idle. */
sp_drive_inputs sp_calibration_inputs(const sp_calibration *calibration, const sp_tuning *tuning,
                                      const sp_drive_inputs *raw);

/* Call it last in every sample. While it creeps, it replaces the currents and the parking brake. */
void sp_calibration_step(sp_calibration *calibration, const sp_calibration_situation *now, const sp_drive_inputs *raw,
                         sp_drive_outputs *outputs);

#endif
