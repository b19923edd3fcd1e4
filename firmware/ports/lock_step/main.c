/* The node in a simulation, which hands it frames and ticks. The bus and the non-volatile memory are arrays. */
#include <string.h>

#include "../sp_node.h"

#define QUEUED_FRAMES 4096u

typedef struct {
    uint32_t tick; /* of the call, counted from 0 */
    sp_can_frame frame;
} sp_sent_frame;

/* The simulation reads the members before the node. */
typedef struct {
    uint8_t slots[SP_SLOTS][SP_SLOT_BYTES];
    uint32_t alive;
    uint32_t count;
    sp_sent_frame sent[QUEUED_FRAMES];
    uint32_t tick;
    sp_node node;
} sp_bench;

const uint32_t sp_bench_size = sizeof(sp_bench);
static sp_bench *in_use; /* so calls must not overlap */

void sp_port_send(const sp_can_frame *frame)
{
    if (in_use->count < QUEUED_FRAMES) {
        in_use->sent[in_use->count] = (sp_sent_frame){in_use->tick, *frame};
        in_use->count++;
    }
}

void sp_port_load(uint32_t slot, void *bytes)
{
    memcpy(bytes, in_use->slots[slot], SP_SLOT_BYTES);
}

uint32_t sp_port_save(uint32_t slot, const void *bytes)
{
    memcpy(in_use->slots[slot], bytes, SP_SLOT_BYTES);
    return SP_SAVE_DONE;
}

/* Returns the ticks that come before the node's first step. */
uint32_t sp_bench_start(sp_bench *bench, const sp_tuning *reference, bool kept)
{
    in_use = bench;
    sp_node_start(&bench->node, reference, kept);
    return bench->node.state.start_wait_ms / SP_TICK_MS;
}

void sp_bench_run(sp_bench *bench, const sp_can_frame *frames, uint32_t count, uint32_t ticks)
{
    in_use = bench;
    bench->count = 0u;
    for (uint32_t i = 0u; i < count; i++) {
        sp_node_receive(&bench->node, &frames[i]);
    }
    for (bench->tick = 0u; bench->tick < ticks; bench->tick++) {
        bench->alive = sp_node_tick(&bench->node);
    }
}
