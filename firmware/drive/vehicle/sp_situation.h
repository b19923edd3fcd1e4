/* What a law is given on a vehicle. Its one manipulated variable is the ratio's rate, along the way that it drives. */
#ifndef SP_SITUATION_H
#define SP_SITUATION_H

#include "sp_model.h"
#include "sp_operating_point.h"

/* Both act on the error of the speed. */
typedef struct {
    float kp;
    float ki; /* in a sample */
} sp_pi_gains;

typedef struct {
    sp_operating_point point;
    sp_pi_gains gains; /* as they are tuned */
} sp_situation;

#endif
