#include "sp_ann.h"

#include "sp_ann_net.h"

static void sense(const sp_situation *now, float *sensed)
{
    sensed[0] = now->ratio;
    sensed[1] = now->measurement->pressure_bar;
    sensed[2] = now->measurement->pump_rpm;
    sensed[3] = now->last->pump_cc;
    sensed[4] = now->last->motor_cc;
}

/* Whether the displacements have no more ratio to give in the direction of the error. */
static bool exhausted(const sp_command *last, float error)
{
    const sp_ann_design *design = &sp_ann_data;
    const bool smallest_motor = last->motor_cc <= design->motor_at_end_cc;
    const bool one_way = sp_machine_limits.pump_cc.min >= 0.0f;

    if (error > 0.0f) {
        return (last->pump_cc >= design->pump_at_end_cc.max) && smallest_motor;
    }
    return (last->pump_cc <= design->pump_at_end_cc.min) && (smallest_motor || one_way);
}

static void start(void *memory, const sp_situation *now)
{
    sp_ann_memory *ann = memory;

    ann->integral = 0.0f;
    ann->recent_change = 0.0f;
    ann->reference = now->measurement->ratio_ref;
    sense(now, ann->sensed);
}

static void step(void *memory, const sp_situation *now, sp_command *command)
{
    const sp_ann_design *design = &sp_ann_data;
    sp_ann_memory *ann = memory;
    const float reference = now->measurement->ratio_ref;
    const float error = reference - now->ratio;
    float features[SP_ANN_NET_INPUTS];
    float wanted[SP_ANN_NET_OUTPUTS];

    ann->recent_change = (design->recent_decay * ann->recent_change) + (reference - ann->reference);
    ann->reference = reference;
    features[0] = error + ann->integral;
    features[1] = ann->recent_change;
    sense(now, &features[2]);
    for (int i = 0; i < SP_ANN_SENSED; i++) {
        features[2 + SP_ANN_SENSED + i] = features[2 + i] - ann->sensed[i];
        ann->sensed[i] = features[2 + i];
    }
    sp_ann_net_eval(features, wanted);

    if (!exhausted(now->last, error)) {
        const float growth = design->integral_gain * sp_clamp(error, -design->integral_band, design->integral_band);
        ann->integral = sp_clamp(ann->integral + growth, -design->integral_limit, design->integral_limit);
    }
    command->pump_cc = wanted[0];
    command->motor_cc = wanted[1];
    command->integral = ann->integral;
}

const sp_law sp_ann_law = {start, step};
