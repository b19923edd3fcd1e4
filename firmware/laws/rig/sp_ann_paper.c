#include "sp_ann_paper.h"

#include "sp_ann_paper_net.h"
#include "sp_allocation.h"

enum { PUMP, MOTOR };

static void start(void *memory, const sp_situation *now)
{
    (void)memory;
    (void)now;
}

static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    const float features[SP_ANN_PAPER_NET_INPUTS] = {now->reference, now->ratio};
    float displacements_cc[SP_ANN_PAPER_NET_OUTPUTS];

    (void)memory;
    sp_ann_paper_net_eval(features, displacements_cc);
    const sp_command command = {.pump_cc = sp_clamp(displacements_cc[PUMP], sp_allocation_data.pump_cc.min,
                                                    sp_allocation_data.pump_cc.max),
                                .motor_cc = sp_clamp(displacements_cc[MOTOR], sp_allocation_data.motor_cc.min,
                                                     sp_allocation_data.motor_cc.max)};
    sp_allocation_manipulated(&command, decision->wanted);
}

const sp_law sp_ann_paper_law = {start, step, false};
