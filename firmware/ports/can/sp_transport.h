/* Sending a J1939 message of any length: in one frame, by BAM to all, or by RTS and CTS to one address. */
#ifndef SP_TRANSPORT_H
#define SP_TRANSPORT_H

#include "sp_trouble.h"

#define SP_GLOBAL_ADDRESS 0xFFu
#define SP_PGN_CONNECTION 0xEC00u

typedef struct {
    uint8_t bytes[SP_REPORT_BYTES];
    uint32_t size;
    uint32_t pgn;
    uint32_t to;
    uint32_t next; /* packets count from 1 */
    uint32_t last; /* that may be sent before the receiver asks for more */
    uint32_t wait_ms;
    bool busy;
} sp_transport;

/* A frame of eight bytes, all 0xFF, from the node's address. `to` is left out of a broadcast PGN. */
sp_can_frame sp_j1939_frame(uint32_t priority, uint32_t pgn, uint32_t to);

/* Fill its bytes first, while it is not busy. */
void sp_transport_begin(sp_transport *transport, uint32_t pgn, uint32_t to, uint32_t size);

/* The eight bytes of a connection's frame that was sent to the node. */
void sp_transport_receive(sp_transport *transport, uint32_t from, const uint8_t *data);

void sp_transport_tick(sp_transport *transport);

#endif
