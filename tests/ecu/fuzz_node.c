/* A libFuzzer target: any frames, ticks, resets and stored records, in any order. */
#include <assert.h>
#include <string.h>

#include "quick_bytes.h"
#include "quick_node.h"

static quick_node node;
static uint8_t slots[QUICK_SLOTS][QUICK_SLOT_BYTES];
static uint8_t counters[QUICK_RECEIVED_MESSAGES];
static uint32_t save_answer, frames_in_this_tick, ms_without_currents;
static bool may_have_written;

void quick_port_send(const quick_can_frame *frame)
{
    assert(frame->length == 8u && ((frame->id & 0xFFu) == QUICK_ADDRESS || (frame->id & 0xFFu) == 0xFEu));
    frames_in_this_tick++;
    ms_without_currents *= frame->id != quick_sent_messages[0].id;
}

void quick_port_load(uint32_t slot, void *bytes)
{
    memcpy(bytes, slots[slot], QUICK_SLOT_BYTES);
}

uint32_t quick_port_save(uint32_t slot, const void *bytes)
{
    memcpy(slots[slot], bytes, (save_answer == QUICK_SAVE_DONE) ? QUICK_SLOT_BYTES : 20u);
    return save_answer;
}

static void tick(void)
{
    const quick_node_words *named = &node.state.memory.named;
    const quick_drive_outputs *out = &named->outputs;

    frames_in_this_tick = 0u;
    ms_without_currents += QUICK_TICK_MS;
    assert(quick_node_tick(&node));
    may_have_written = may_have_written || named->status.service_switch == 1u;
    assert(frames_in_this_tick <= QUICK_SENT_MESSAGES + QUICK_DAQ_FRAMES_A_TICK + 7u);
    assert(ms_without_currents <= QUICK_SAMPLE_MS || !node.state.has_stepped ||
           (node.state.stopped && out->apply_parking_brake == 1u));
    assert(out->forward_ma >= 0.0f && out->forward_ma <= quick_most_tuning.forward_end_ma);
    assert(out->reverse_ma >= 0.0f && out->reverse_ma <= quick_most_tuning.reverse_end_ma);
    assert(out->forward_ma == 0.0f || out->reverse_ma == 0.0f);
    assert(quick_tuning_in_range(&named->in_force));
    assert(memcmp(&named->reference, &quick_node_tuning, sizeof(quick_tuning)) == 0);
    assert(may_have_written || memcmp(&named->in_force, &quick_node_tuning, sizeof(quick_tuning)) == 0);
}

static void receive(uint32_t id, uint8_t length, const uint8_t *data)
{
    quick_can_frame frame = {.id = id, .length = length};

    memcpy(frame.data, data, 8u);
    frames_in_this_tick = 0u;
    quick_node_receive(&node, &frame);
    assert(frames_in_this_tick == 0u);
}

/* With a counter and a CRC that pass, or the fuzzer would seldom get past them. */
static void receive_protected(uint32_t message, const uint8_t *given)
{
    const uint32_t id = quick_received_messages[message].id;
    uint8_t data[8];

    memcpy(data, given, 8u);
    counters[message] = (uint8_t)((counters[message] + 1u) % 15u);
    data[1] = (uint8_t)((data[1] & 0xF0u) | counters[message]);
    data[0] = quick_crc8(quick_crc8(0u, (uint8_t)(id >> 8u)), (uint8_t)(id >> 16u));
    for (int i = 1; i < 8; i++) {
        data[0] = quick_crc8(data[0], data[i]);
    }
    receive(id, 8u, data);
}

/* With a checksum that passes, too. */
static void store_record(uint32_t slot, const uint8_t *given)
{
    uint32_t words[QUICK_SLOT_BYTES / 4u] = {1u, given[0], given[1]};

    for (uint32_t i = 3u; i < 127u; i++) {
        words[i] = quick_get_bytes(&given[2u + (i % 3u)], 4u);
    }
    words[127] = quick_crc32(words, 0u, QUICK_SLOT_BYTES - 4u);
    memcpy(slots[slot], words, QUICK_SLOT_BYTES);
    may_have_written = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    static const uint32_t j1939[] = {0x98EA03F9u, 0x98EAFFF9u, 0x9CEC03F9u, 0x98EEFF03u};
    uint8_t held[QUICK_RECEIVED_MESSAGES][8] = {{0u}};

    memset(slots, 0xFF, sizeof(slots));
    memset(counters, 0, sizeof(counters));
    save_answer = QUICK_SAVE_DONE;
    may_have_written = false;
    quick_node_start(&node, &quick_node_tuning, false);
    for (size_t at = 0u; at + 10u <= size; at += 10u) {
        const uint8_t what = input[at] % 16u, number = input[at + 1u], *data = &input[at + 2u];

        if (what < 5u) {
            receive(QUICK_XCP_COMMAND_ID, (what == 0u) ? number % 10u : 8u, data);
        } else if (what < 8u) {
            receive(j1939[number % 4u], (what == 5u) ? number / 4u % 10u : 8u, data);
        } else if (what < 10u) {
            memcpy(held[number % QUICK_RECEIVED_MESSAGES], data, 8u);
        } else if (what == 10u) {
            receive(quick_received_messages[number % QUICK_RECEIVED_MESSAGES].id, number / 16u, data);
        } else if (what == 11u) {
            receive(quick_get_bytes(data, 4u), number, data);
        } else if (what == 12u) {
            if (number < QUICK_SLOTS) {
                store_record(number, data);
            }
            save_answer = data[0] % 3u;
            quick_node_start(&node, &quick_node_tuning, number > 127u);
        } else if (what == 13u && number < 8u) {
            (number == 0u) ? (void)quick_node_stop(&node) : quick_node_overrun(&node);
        } else {
            for (uint32_t i = 0u; i < number; i++) {
                for (uint32_t message = 0u; message < QUICK_RECEIVED_MESSAGES && i % 5u == 0u; message++) {
                    receive_protected(message, held[message]);
                }
                tick();
            }
        }
        tick();
    }
    return 0;
}
