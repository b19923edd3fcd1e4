#include "sp_ann_paper.h"

#include "sp_ann_paper_net.h"

static void start(void *memory, const sp_situation *now)
{
    (void)memory;
    (void)now;
}

static void step(void *memory, const sp_situation *now, sp_command *command)
{
    const float features[SP_ANN_PAPER_NET_INPUTS] = {now->measurement->ratio_ref, now->ratio};
    float wanted[SP_ANN_PAPER_NET_OUTPUTS];

    (void)memory;
    sp_ann_paper_net_eval(features, wanted);
    command->pump_cc = wanted[0];
    command->motor_cc = wanted[1];
}

const sp_law sp_ann_paper_law = {start, step};
