/* The motor's displacement. A proportional motor follows the ratio once the pump is at its stop.
 *
 * A two-position motor travels from one end to the other at its own rate. The kept command holds where it has got to,
 * so that the pump makes up for it on the way and the ratio does not jump. */
#ifndef SP_SHIFT_H
#define SP_SHIFT_H

#include "sp_goal.h"

typedef struct {
    bool small;         /* the end that it is at, or on its way to */
    bool told_small;    /* the same for its coil, which waits for the pump's lag */
    float motor_cc;     /* where it has got to */
    float lagged_motor; /* that, per unit and behind the lag that the pump has too */
    bool forced;        /* the last shift down, by a load */
    float wanted_s;     /* for which a shift up has been in order */
    float since_s;      /* the last shift began */
} sp_shift;

/* For a machine that has been steady under this command. */
void sp_shift_start(sp_shift *shift, const sp_command *last);

/* Call it once in a sample. A vehicle that is not seen to be `following` its command gets the large motor. */
void sp_shift_step(sp_shift *shift, const sp_operating_point *point, const sp_observer *observer, bool following);

/* Tells a law what a shift does to the speed: a smaller motor leaks more for the same force, and one that is behind its
 * command in cold oil stays so for longer than a lag. */
void sp_shift_foresee(const sp_shift *shift, sp_operating_point *point);

/* With no reading of the speed, nothing would show a hill on which the small motor rolls back. So the demand is kept to
 * what the large one gives; unless the motor is proportional, and a pressure sensor shows that hill.
 * All three are per unit. */
float sp_shift_blind_speed(float speed, float engine);

/* The displacement to head for at this ratio of cm3/rev. */
float sp_shift_wanted_cc(const sp_shift *shift, float ratio);

/* What the motor's valve is told, while the kept command has this displacement. */
float sp_shift_told_cc(const sp_shift *shift, float motor_cc);

#endif
