/* The cyclic messages: frames become the drive function's inputs, and its outputs become frames.
 *
 * A message that is late, repeated or corrupt leaves its values as they were, and stops control_count or sensor_count.
 * The drive function takes that as a sample without a reading, and makes a safe stop if it lasts.
 */
#ifndef SP_BUS_H
#define SP_BUS_H

#include "sp_field.h"
#include "sp_node_data.h"
#include "sp_port.h"

#define SP_UNPROTECTED 0u
#define SP_PROFILE_11 1u /* AUTOSAR's: a CRC in the first byte, and a counter in the low half of the second */
#define SP_TSC1_CHECKSUM 2u

#define SP_CARRIES_CONTROLS 1u
#define SP_CARRIES_SENSORS 2u

typedef struct {
    uint32_t id;
    uint32_t mask; /* of the identifier's bits that must match */
    uint32_t late_ms;
    uint8_t length; /* the least */
    uint8_t protection;
    uint8_t carries;
} sp_received_message;

typedef struct {
    uint32_t id;
    uint32_t period_ms;
    uint8_t length;
    uint8_t protection;
    uint8_t padding[8]; /* what the bits outside its fields hold */
} sp_sent_message;

extern const sp_received_message sp_received_messages[SP_RECEIVED_MESSAGES];
extern const sp_field sp_received_fields[SP_RECEIVED_FIELDS]; /* neighbours with the same word are added */
extern const sp_sent_message sp_sent_messages[SP_SENT_MESSAGES];
extern const sp_field sp_sent_fields[SP_SENT_FIELDS];

typedef struct {
    uint8_t data[8]; /* of the last frame that passed */
    uint32_t age_ms;
    uint8_t counter;
    uint8_t errors;
    bool heard;
    bool is_new; /* since the last sample */
    bool distrusted;
} sp_mailbox;

typedef struct {
    sp_mailbox mailboxes[SP_RECEIVED_MESSAGES];
    uint32_t wait_ms[SP_SENT_MESSAGES];
    uint8_t counters[SP_SENT_MESSAGES];
} sp_bus;

void sp_bus_receive(sp_bus *bus, const sp_can_frame *frame);

/* In each tick. */
void sp_bus_age(sp_bus *bus);
void sp_bus_send(sp_bus *bus, const sp_node_memory *memory);

/* In each sample. It fills the inputs, and the bits of the messages that have failed. */
void sp_bus_read(sp_bus *bus, sp_node_memory *memory);

/* Before the node falls silent: one last TSC1 gives the engine back its own control. */
void sp_bus_release_engine(sp_bus *bus);

#endif
