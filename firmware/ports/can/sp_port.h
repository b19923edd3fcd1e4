/* What the node needs of the ECU that it runs on. A port defines these three functions. None of them may block. */
#ifndef SP_PORT_H
#define SP_PORT_H

#include <stdint.h>

#define SP_CAN_EXTENDED 0x80000000u /* set in the identifier of a 29-bit frame */

/* A classic data frame. Remote and error frames are not for the node. */
typedef struct {
    uint32_t id;
    uint8_t length;
    uint8_t data[8];
} sp_can_frame;

/* Non-volatile memory. A power cut while one slot is written must not harm another. */
#define SP_SLOTS 4u
#define SP_SLOT_BYTES 512u

#define SP_SAVE_DONE 0u
#define SP_SAVE_BUSY 1u
#define SP_SAVE_FAILED 2u

/* Queues the frame, or drops it if the queue is full. Frames must leave in the order in which they were queued. */
void sp_port_send(const sp_can_frame *frame);

/* Only called by sp_node_start, and so it may block. A slot that was never written reads as all zeros or all ones. */
void sp_port_load(uint32_t slot, void *bytes);

/* Called in each tick, with the same slot and bytes, for as long as it returns SP_SAVE_BUSY. */
uint32_t sp_port_save(uint32_t slot, const void *bytes);

#endif
