#include "sp_transport.h"

#include <string.h>

#include "sp_bytes.h"

#define PGN_PACKET 0xEB00u
#define FIRST_BROADCAST_PGN 0xF000u
#define REQUEST_TO_SEND 16u
#define CLEAR_TO_SEND 17u
#define END_OF_MESSAGE 19u
#define BROADCAST_ANNOUNCE 32u
#define ABORT 255u
#define REASON_TIMEOUT 3u
#define PACKET_BYTES 7u
#define BROADCAST_GAP_MS ((uint32_t)50u)
#define ANSWER_TIMEOUT_MS ((uint32_t)1250u)

sp_can_frame sp_j1939_frame(uint32_t priority, uint32_t pgn, uint32_t to)
{
    const uint32_t addressed = (pgn < FIRST_BROADCAST_PGN) ? (pgn | to) : pgn;
    sp_can_frame frame = {.id = SP_CAN_EXTENDED | (priority << 26u) | (addressed << 8u) | SP_ADDRESS, .length = 8u};

    (void)memset(frame.data, 0xFF, sizeof(frame.data));
    return frame;
}

static uint32_t packets_of(const sp_transport *transport)
{
    return (transport->size + (PACKET_BYTES - 1u)) / PACKET_BYTES;
}

static sp_can_frame connection_frame(const sp_transport *transport, uint32_t control)
{
    sp_can_frame frame = sp_j1939_frame(7u, SP_PGN_CONNECTION, transport->to);

    frame.data[0] = (uint8_t)control;
    sp_put_bytes(&frame.data[5], 3u, transport->pgn);
    return frame;
}

void sp_transport_begin(sp_transport *transport, uint32_t pgn, uint32_t to, uint32_t size)
{
    const bool to_all = to == SP_GLOBAL_ADDRESS;
    sp_can_frame frame;

    transport->pgn = pgn;
    transport->to = to;
    transport->size = size;
    transport->next = 1u;
    transport->last = to_all ? packets_of(transport) : 0u;
    transport->wait_ms = to_all ? BROADCAST_GAP_MS : ANSWER_TIMEOUT_MS;
    transport->busy = size > sizeof(frame.data);
    if (transport->busy) {
        frame = connection_frame(transport, to_all ? BROADCAST_ANNOUNCE : REQUEST_TO_SEND);
        sp_put_bytes(&frame.data[1], 2u, size);
        frame.data[3] = (uint8_t)packets_of(transport);
    } else {
        frame = sp_j1939_frame(6u, pgn, to);
        (void)memcpy(frame.data, transport->bytes, size);
    }
    sp_port_send(&frame);
}

void sp_transport_receive(sp_transport *transport, uint32_t from, const uint8_t *data)
{
    if (transport->busy && (from == transport->to) && (sp_get_bytes(&data[5], 3u) == transport->pgn)) {
        const uint32_t count = data[1];
        const uint32_t first = data[2];
        const uint32_t packets = packets_of(transport);

        if ((data[0] == CLEAR_TO_SEND) && (count == 0u)) { /* The receiver asks for time. */
            transport->last = 0u;
            transport->wait_ms = ANSWER_TIMEOUT_MS;
        } else if ((data[0] == CLEAR_TO_SEND) && (first > 0u) && (first <= packets)) {
            transport->next = first;
            transport->last = ((first + count) <= packets) ? ((first + count) - 1u) : packets;
            transport->wait_ms = SP_TICK_MS;
        } else {
            transport->busy = (data[0] != END_OF_MESSAGE) && (data[0] != ABORT);
        }
    }
}

static void send_packet(sp_transport *transport)
{
    const uint32_t offset = (transport->next - 1u) * PACKET_BYTES;
    const uint32_t left = transport->size - offset;
    sp_can_frame frame = sp_j1939_frame(7u, PGN_PACKET, transport->to);

    frame.data[0] = (uint8_t)transport->next;
    (void)memcpy(&frame.data[1], &transport->bytes[offset], (left < PACKET_BYTES) ? left : PACKET_BYTES);
    sp_port_send(&frame);
    transport->next++;
    if (transport->to == SP_GLOBAL_ADDRESS) {
        transport->wait_ms = BROADCAST_GAP_MS;
        transport->busy = transport->next <= transport->last;
    } else {
        transport->wait_ms = (transport->next <= transport->last) ? SP_TICK_MS : ANSWER_TIMEOUT_MS;
    }
}

void sp_transport_tick(sp_transport *transport)
{
    if (transport->busy) {
        transport->wait_ms -= SP_TICK_MS;
    }
    if (transport->busy && (transport->wait_ms == 0u)) {
        if (transport->next <= transport->last) {
            send_packet(transport);
        } else {
            sp_can_frame frame = connection_frame(transport, ABORT);

            frame.data[1] = REASON_TIMEOUT;
            sp_port_send(&frame);
            transport->busy = false;
        }
    }
}
