/* The board's side of the PIL protocol. It does no input or output itself, so it ports to any little-endian board. */
#ifndef SP_SERVER_H
#define SP_SERVER_H

#include "sp_catalog.h"
#include "sp_frame.h"

/* Starts as all zero, but for the clock. */
typedef struct {
    uint32_t (*now_ns)(void); /* may wrap around */
    sp_frame_reader reader;
    const sp_catalog_entry *running;
    sp_any_controller controller;
    uint32_t session;
    uint32_t sequence;
    uint8_t reply[SP_MESSAGE_MAX]; /* to the session's latest request, kept in case that is sent again */
    size_t reply_length;
} sp_server;

/* Takes one received byte. Returns the length of the frame to send back, or 0. */
size_t sp_server_receive(sp_server *server, uint8_t byte, uint8_t frame[SP_FRAME_MAX]);

#endif
