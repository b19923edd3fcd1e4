/* The drive function: the operator's and the valve's ends around a controller. In each sample:
 *
 *   controls -> operator -> parking -> (the supervisor and its law) -> valves -> calibration
 */
#ifndef SP_DRIVE_H
#define SP_DRIVE_H

#include "sp_calibration.h"
#include "sp_operator.h"
#include "sp_parking.h"
#include "sp_tuning.h"
#include "sp_valve_check.h"

typedef struct {
    sp_tuning tuning;
    bool tuned; /* until a tuning has been accepted, the drive is locked */
    sp_controls controls;
    sp_operator driver;
    sp_parking parking;
    sp_calibration calibration;
    sp_valve_check valve_check;
    float engine_request_rpm; /* the last, before it was raised under a brake */
} sp_drive;

/* Call it after the supervisor's init or resume. Returns SP_TUNING_ACCEPTED or SP_TUNING_OUT_OF_RANGE. */
uint32_t sp_drive_start(sp_drive *drive, sp_supervisor *supervisor, const sp_tuning *tuning);

uint32_t sp_drive_tune(sp_drive *drive, sp_supervisor *supervisor, const sp_tuning *tuning);

/* The same, but on the move it takes a tuning in which only the ramps and the pedals' curves differ. */
uint32_t sp_drive_adjust(sp_drive *drive, sp_supervisor *supervisor, const sp_tuning *tuning);

void sp_drive_step(sp_drive *drive, sp_supervisor *supervisor, const sp_law *law, void *memory,
                   const sp_drive_inputs *raw, sp_drive_outputs *outputs);

#endif
