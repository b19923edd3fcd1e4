/* Finding one coil's line, from its threshold to its end. The current rises until the swash plate has moved some way,
 * and then falls at the same rate, so that play and lag cancel midway between the least-squares lines of both ways. */
#ifndef SP_SWEEP_H
#define SP_SWEEP_H

#include "sp_parameters.h"

/* The sums of a fit. Currents are shares of the data sheet's span, above its threshold. Travel is a share of the swash
 * plate's. */
typedef struct {
    float samples;
    float currents;
    float travels;
    float squared_currents;
    float products;
} sp_sweep_leg;

typedef struct {
    float reach; /* on the travel that is fitted */
    float turn;  /* the change of its slope in a sample */
    float slope; /* from 1 to -1 */
    float current;
    float travel; /* smoothed: it says only where a leg begins and ends */
    bool falling;
    bool finished;
    sp_sweep_leg up;
    sp_sweep_leg down;
} sp_sweep;

typedef struct {
    float threshold;
    float span;
} sp_coil_line;

/* Below the earliest threshold that is accepted. */
void sp_sweep_start(sp_sweep *sweep, float reach, float turn_s);

/* `travel` is what the last current gave, and `step` the change of the current in a sample. */
void sp_sweep_step(sp_sweep *sweep, float travel, float step);

/* Beyond the latest threshold that is accepted, or back at the start, and it has not finished. */
bool sp_sweep_is_lost(const sp_sweep *sweep);

/* Once it has finished. */
sp_coil_line sp_sweep_line(const sp_sweep *sweep);

#endif
