/* The checks around every control law: inputs first, then the law, then the output limits. */
#ifndef SP_GUARD_H
#define SP_GUARD_H

#include "sp_scalar.h"
#include "sp_signals.h"

typedef struct {
    sp_range pump_cc;
    sp_range motor_cc;
} sp_limits;

extern const sp_limits sp_machine_limits;

/* What a law is given: a checked measurement, its ratio, and the command that was last issued. */
typedef struct {
    const sp_measurement *measurement;
    const sp_command *last;
    float ratio;
} sp_situation;

typedef struct {
    void (*start)(void *memory, const sp_situation *now);
    /* `command` arrives as the last displacements, with everything else zero. */
    void (*step)(void *memory, const sp_situation *now, sp_command *command);
} sp_law;

typedef struct {
    sp_command last;
    bool law_started;
} sp_guard;

void sp_guard_start(sp_guard *guard, const sp_law *law, void *memory, const sp_measurement *measurement,
                    const sp_command *command);
void sp_guard_step(sp_guard *guard, const sp_law *law, void *memory, const sp_measurement *measurement,
                   sp_command *command);

#endif
