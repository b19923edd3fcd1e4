#include "sp_bus.h"

#include <string.h>

#include "sp_bytes.h"

#define COUNTER_VALUES 15u /* profile 11 counts from 0 to 14 */
#define LARGEST_STEP 3u    /* of the counter: two frames in a row may be lost */
#define ERROR_WEIGHT 3u    /* good frames that a bad one outweighs, as the drive function counts its samples */
#define ERROR_LIMIT 15u
#define LOST_MS 250u /* of lateness: longer than a missed message */
#define LONGEST_AGE_MS 60000u
#define BAD_FLOAT 0x7FC00000u /* NaN */
#define BAD_INTEGER 255u
#define TSC1_COUNTER_VALUES 8u

/* Its data ID is the middle two bytes of the identifier, and so the PGN. */
static uint8_t profile_11_crc(const sp_can_frame *frame)
{
    uint8_t crc = sp_crc8(sp_crc8(0u, (uint8_t)(frame->id >> 8u)), (uint8_t)(frame->id >> 16u));

    for (uint32_t i = 1u; i < 8u; i++) {
        crc = sp_crc8(crc, frame->data[i]);
    }
    return crc;
}

static uint32_t tsc1_checksum(const sp_can_frame *frame, uint32_t counter)
{
    const uint32_t id = frame->id & ~SP_CAN_EXTENDED;
    uint32_t sum = counter;

    for (uint32_t i = 0u; i < 7u; i++) {
        sum += frame->data[i];
    }
    for (uint32_t i = 0u; i < 4u; i++) {
        sum += sp_byte_of(&id, i);
    }
    return (((sum >> 6u) & 3u) + (sum >> 3u) + sum) & 7u;
}

/* After a jump it follows the new counter, so a sender that has restarted loses one frame. */
static bool follows_on(sp_mailbox *mailbox, const sp_can_frame *frame)
{
    const uint32_t counter = frame->data[1] & 0x0Fu;
    const bool intact = (frame->data[0] == profile_11_crc(frame)) && (counter < COUNTER_VALUES);
    const uint32_t step = ((counter + COUNTER_VALUES) - mailbox->counter) % COUNTER_VALUES;

    if (intact) {
        mailbox->counter = (uint8_t)counter;
    }
    return intact && (!mailbox->heard || ((step > 0u) && (step <= LARGEST_STEP)));
}

/* Bad frames add up, so that a second sender, or a few good frames among many bad ones, cannot keep it driving. */
static void take(sp_mailbox *mailbox, const sp_received_message *message, const sp_can_frame *frame)
{
    const bool passes = (frame->length >= message->length) &&
                        ((message->protection == SP_UNPROTECTED) || follows_on(mailbox, frame));

    if (!passes) {
        const uint32_t errors = mailbox->errors + ERROR_WEIGHT;

        mailbox->errors = (uint8_t)((errors < ERROR_LIMIT) ? errors : ERROR_LIMIT);
    } else if (mailbox->errors > 0u) {
        mailbox->errors--;
    } else {
        /* All is well. */
    }
    mailbox->distrusted = (mailbox->errors == ERROR_LIMIT) || (mailbox->distrusted && (mailbox->errors > 0u));
    if (passes && !mailbox->distrusted) {
        (void)memcpy(mailbox->data, frame->data, sizeof(mailbox->data));
        mailbox->age_ms = 0u;
        mailbox->heard = true;
        mailbox->is_new = true;
    }
}

void sp_bus_receive(sp_bus *bus, const sp_can_frame *frame)
{
    for (uint32_t i = 0u; i < SP_RECEIVED_MESSAGES; i++) {
        if (((frame->id ^ sp_received_messages[i].id) & sp_received_messages[i].mask) == 0u) {
            take(&bus->mailboxes[i], &sp_received_messages[i], frame);
        }
    }
}

void sp_bus_age(sp_bus *bus)
{
    for (uint32_t i = 0u; i < SP_RECEIVED_MESSAGES; i++) {
        if (bus->mailboxes[i].age_ms < LONGEST_AGE_MS) {
            bus->mailboxes[i].age_ms += SP_TICK_MS;
        }
    }
}

static bool is_current(const sp_bus *bus, uint32_t message)
{
    const sp_mailbox *mailbox = &bus->mailboxes[message];

    return mailbox->heard && !mailbox->distrusted && (mailbox->age_ms <= sp_received_messages[message].late_ms);
}

/* A switch that reads between two positions is in neither. */
static uint32_t integer_of(float value)
{
    const float raised = value + 0.25f;
    const uint32_t nearest = ((raised >= 0.0f) && (raised < (float)BAD_INTEGER)) ? (uint32_t)raised : BAD_INTEGER;

    return ((raised - (float)nearest) <= 0.5f) ? nearest : BAD_INTEGER;
}

static void read_fields(const sp_bus *bus, sp_node_memory *memory)
{
    float sum = 0.0f;
    bool good = true;

    for (uint32_t i = 0u; i < SP_RECEIVED_FIELDS; i++) {
        const sp_field *field = &sp_received_fields[i];
        const sp_mailbox *mailbox = &bus->mailboxes[field->message];
        float value;
        const bool readable = sp_field_read(field, mailbox->data, &value);

        if ((i > 0u) && (sp_received_fields[i - 1u].word != field->word)) {
            sum = 0.0f;
            good = true;
        }
        sum += value;
        good = good && readable && (field->holds ? mailbox->heard : is_current(bus, field->message));
        if (field->integer) {
            memory->words[field->word] = good ? integer_of(sum) : BAD_INTEGER;
        } else {
            memory->words[field->word] = good ? sp_word_of_float(sum) : BAD_FLOAT;
        }
    }
}

void sp_bus_read(sp_bus *bus, sp_node_memory *memory)
{
    sp_node_status *status = &memory->named.status;
    uint32_t renewed = 0u;
    uint32_t missing = 0u;

    read_fields(bus, memory);
    status->lost_messages = 0u;
    status->corrupt_messages = 0u;
    for (uint32_t i = 0u; i < SP_RECEIVED_MESSAGES; i++) {
        const sp_received_message *message = &sp_received_messages[i];
        sp_mailbox *mailbox = &bus->mailboxes[i];
        const bool lost = !mailbox->distrusted && (mailbox->age_ms > (message->late_ms + LOST_MS));

        renewed |= mailbox->is_new ? message->carries : 0u;
        missing |= is_current(bus, i) ? 0u : message->carries;
        status->lost_messages |= lost ? ((uint32_t)1u << i) : 0u;
        status->corrupt_messages |= mailbox->distrusted ? ((uint32_t)1u << i) : 0u;
        mailbox->is_new = false;
    }
    if (((renewed & ~missing) & SP_CARRIES_CONTROLS) != 0u) {
        memory->named.inputs.control_count++;
    }
    if (((renewed & ~missing) & SP_CARRIES_SENSORS) != 0u) {
        memory->named.inputs.sensor_count++;
    }
}

static sp_can_frame padded(const sp_sent_message *message)
{
    sp_can_frame frame = {.id = message->id, .length = message->length};

    (void)memcpy(frame.data, message->padding, sizeof(frame.data));
    return frame;
}

static void protect_and_send(sp_can_frame *frame, uint32_t protection, uint8_t *counter)
{
    if (protection == SP_PROFILE_11) {
        frame->data[1] = (uint8_t)((frame->data[1] & 0xF0u) | *counter);
        frame->data[0] = profile_11_crc(frame);
        *counter = (uint8_t)((*counter + 1u) % COUNTER_VALUES);
    }
    if (protection == SP_TSC1_CHECKSUM) {
        frame->data[7] = (uint8_t)((tsc1_checksum(frame, *counter) << 4u) | *counter);
        *counter = (uint8_t)((*counter + 1u) % TSC1_COUNTER_VALUES);
    }
    sp_port_send(frame);
}

void sp_bus_send(sp_bus *bus, const sp_node_memory *memory)
{
    for (uint32_t i = 0u; i < SP_SENT_MESSAGES; i++) {
        if (bus->wait_ms[i] == 0u) {
            sp_can_frame frame = padded(&sp_sent_messages[i]);

            for (uint32_t k = 0u; k < SP_SENT_FIELDS; k++) {
                if (sp_sent_fields[k].message == i) {
                    sp_field_write(&sp_sent_fields[k], memory->words[sp_sent_fields[k].word], frame.data);
                }
            }
            protect_and_send(&frame, sp_sent_messages[i].protection, &bus->counters[i]);
            bus->wait_ms[i] = sp_sent_messages[i].period_ms;
        }
        bus->wait_ms[i] -= SP_TICK_MS;
    }
}

void sp_bus_release_engine(sp_bus *bus)
{
    for (uint32_t i = 0u; i < SP_SENT_MESSAGES; i++) {
        if (sp_sent_messages[i].protection == SP_TSC1_CHECKSUM) {
            sp_can_frame frame = padded(&sp_sent_messages[i]);

            frame.data[0] &= 0xFCu; /* mode 0: no override */
            protect_and_send(&frame, SP_TSC1_CHECKSUM, &bus->counters[i]);
        }
    }
}
