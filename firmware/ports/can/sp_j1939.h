/* J1939's address claim, and the diagnostic messages. A request only leaves a mark, which a tick answers. So a flood
 * of requests can add no more than a few frames to a tick. */
#ifndef SP_J1939_H
#define SP_J1939_H

#include "sp_transport.h"

extern const uint8_t sp_j1939_name[8];

typedef struct {
    bool claim_is_due;
    bool address_lost;
    uint32_t dm1_wait_ms;
    uint32_t due_to_all; /* a bit for each report */
    bool requested;
    uint32_t requested_pgn;
    uint32_t requester; /* the global address, if it has asked all nodes */
    sp_transport to_all;
    sp_transport to_one;
} sp_j1939;

void sp_j1939_receive(sp_j1939 *j1939, const sp_can_frame *frame);

/* In each tick. The second only while the node has its address. */
void sp_j1939_claim(sp_j1939 *j1939);
void sp_j1939_diagnose(sp_j1939 *j1939, sp_trouble *trouble);

#endif
