/* XCP on CAN: the session, reading and writing, and the tuning's two pages. It answers one command in a tick.
 * Writing changes only a page. The node offers that to the drive function, which decides what takes effect. */
#ifndef SP_XCP_H
#define SP_XCP_H

#include "sp_daq.h"
#include "sp_store.h"

#define SP_XCP_QUEUE 32u /* Some tools send a whole page without waiting for the answers. */

typedef struct {
    sp_can_frame commands[SP_XCP_QUEUE];
    uint32_t first;
    uint32_t waiting;
    bool connected;
    uint32_t address; /* of the next transfer */
    uint32_t tool_page;
    uint32_t drive_page;
    uint32_t download_end; /* the address after the last byte that was written */
    uint8_t arriving[4];   /* the value that is being written */
    bool storing;
    sp_daq daq;
} sp_xcp;

void sp_xcp_receive(sp_xcp *xcp, const sp_can_frame *frame);
void sp_xcp_tick(sp_xcp *xcp, sp_node_memory *memory, sp_store *store);

/* The project or the service switch allows it. */
bool sp_xcp_may_write(const sp_node_memory *memory);

/* Whether this page holds just the values that are in force. */
bool sp_xcp_is_in_force(const sp_node_memory *memory, uint32_t page);

#endif
