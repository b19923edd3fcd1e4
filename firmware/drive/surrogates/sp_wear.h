/* The wear monitor: how much more oil slips than the leakage surrogate expects. It only reports.
 *
 * Flows are shares of the pump's flow at full stroke. In steady, loaded driving
 *
 *   excess = commanded stroke - the motor's flow - expected leakage = offset + a * stroke + b * expected leakage
 *
 * The offset is the error of the valve's threshold, and the rest is wear. A regression tells them apart as far as stroke
 * and load have varied. Where they have not, the valve has the benefit of the doubt.
 */
#ifndef SP_WEAR_H
#define SP_WEAR_H

#include "sp_health.h"
#include "sp_observer.h"

/* About a second's samples make a point, so that noise and swings average out. */
typedef struct {
    uint32_t samples;
    float pump_cc;
    float pump_rpm;
    float pressure_bar;
    float motor_cc_min;
    float surrogate_l_min;
} sp_wear_sums;

typedef struct {
    float stroke;
    float leakage; /* as expected */
    float excess;
    float doubt; /* the excess that push-back and the motor's play may explain */
} sp_wear_point;

/* Of the recent points in one direction, which has a valve and so an offset of its own. */
typedef struct {
    uint32_t points;
    sp_wear_point mean;
    float stroke_variance;
    float leakage_variance;
    float stroke_with_leakage; /* these three are covariances */
    float stroke_with_excess;
    float leakage_with_excess;
} sp_wear_moments;

typedef struct {
    float likely;      /* a share of the pump's flow */
    float unexplained; /* the excess beyond all that an ordinary valve and the surrogate's error may give */
} sp_wear_finding;

/* A point passes through these in successive samples, which keeps the longest step short. */
typedef enum {
    SP_WEAR_GATHERING,
    SP_WEAR_AVERAGING,
    SP_WEAR_LEARNING,
    SP_WEAR_REGRESSING,
    SP_WEAR_ASSESSING
} sp_wear_stage;

typedef struct {
    float pump_spool_cc; /* the commands, behind the valves' play */
    float motor_spool_cc;
    sp_wear_stage stage;
    bool reversing;
    sp_wear_sums sums;
    sp_wear_point point;
    sp_wear_moments forward;
    sp_wear_moments reverse;
    sp_wear_finding finding;
    uint32_t points;
    uint32_t worn_count; /* up for a point that shows wear, and down for one that does not */
    float estimate;
    float wear_pct;
    uint32_t state; /* SP_WEAR_WORN is latched */
} sp_wear;

void sp_wear_start(sp_wear *wear, const sp_command *last);

/* Call it in every sample, once `command` has its displacements and leakage_l_min. It sets the wear and the warning. */
void sp_wear_step(sp_wear *wear, const sp_health *health, const sp_observer *observer, sp_command *command);

#endif
