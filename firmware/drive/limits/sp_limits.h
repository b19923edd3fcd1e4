/* The limits around every law. Each is an interval of the ratio's rate, in closed form from the model, and a later one
 * wins. They are a little wider than the MPC's own constraints. docs/design/drive-controller.md derives them. */
#ifndef SP_LIMITS_H
#define SP_LIMITS_H

#include "sp_push.h"

/* Starts as all zero. */
typedef struct {
    sp_oscillation oscillation;
    sp_push push;
    sp_range envelope; /* of the ratio, positive forward: where the limits on acceleration let it be */
    sp_range rate;     /* what all limits leave, along the way that the vehicle drives */
    uint32_t low_by;   /* SP_LIMIT_...: which has set each end of that */
    uint32_t high_by;
    float usual_deficit; /* of the speed, against the swash plates */
} sp_limits;

void sp_limits_step(sp_limits *limits, const sp_operating_point *point, const sp_observer *observer,
                    const sp_request *request);

/* SP_LIMIT_...: the one that cuts this rate, or none. */
uint32_t sp_limits_active(const sp_limits *limits, float wanted_rate);

#endif
