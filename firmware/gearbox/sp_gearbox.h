/* Which gear's controller and monitor run. Each gear has a whole copy of both, generated for the machine in that gear,
 * and all copies work on the same struct. A shift restarts that struct in the other copy, as after a reset.
 *
 * This reads only the raw speed and the final outputs, and shares no state with the controller. */
#ifndef SP_GEARBOX_H
#define SP_GEARBOX_H

#include "sp_drive_signals.h"
#include "sp_tuning_values.h"

typedef struct {
    uint32_t gear;    /* in force, counted from 1 */
    uint32_t seal;    /* its complement */
    uint32_t told;    /* the gear that the caller last reported as engaged; any other value than a gear's is none */
    float told_s;     /* for which that has not changed */
    float standing_s; /* for which the pump has been in neutral, and the motor has not been seen to turn */
    uint32_t stepped; /* not 0 once it has had a sample since key-on */
    bool locking;     /* the drive function has been shown a failed seat switch, and still reports it */
    sp_tuning tuning; /* in force, as the caller gave it */
} sp_gearbox;

/* Key-on, in first gear and with the default tuning. */
void sp_gearbox_init(sp_gearbox *gearbox);

/* After a reset it keeps the gear, and has the default tuning. If the gear is damaged it is a key-on, and false. */
bool sp_gearbox_resume(sp_gearbox *gearbox);

/* The one in force. Its copy is the one to call. */
uint32_t sp_gearbox_gear(const sp_gearbox *gearbox);

void sp_gearbox_tell(sp_gearbox *gearbox, uint32_t gear);

/* Call it first in every sample. Returns whether the gear that was told has just come into force. */
bool sp_gearbox_shift(sp_gearbox *gearbox);

/* While the gear in force is not the one that was told, these inputs stop the vehicle. */
sp_drive_inputs sp_gearbox_drive_inputs(const sp_gearbox *gearbox, const sp_drive_inputs *given);
sp_measurement sp_gearbox_measurement(const sp_gearbox *gearbox, const sp_measurement *given);

/* Call one of these last in every sample. */
void sp_gearbox_drive_report(sp_gearbox *gearbox, const sp_drive_inputs *given, sp_drive_outputs *outputs);
void sp_gearbox_report(sp_gearbox *gearbox, float motor_rpm, sp_command *command);

#endif
