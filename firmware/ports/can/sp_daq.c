#include "sp_daq.h"

#include <string.h>

#include "sp_bytes.h"

#define ODT_BYTES 7u
#define WHOLE_BYTES 0xFFu /* in place of a bit's offset */
#define STOP 0u
#define START 1u
#define SELECT 2u
#define PID_EVENT 0xFDu
#define EVENT_OVERLOAD 0x06u

typedef struct {
    sp_daq *daq;
    sp_daq_list *list; /* that the command names, if it names one */
    const uint8_t *given;
    uint8_t *answer;
} daq_request;

bool sp_daq_is_running(const sp_daq *daq)
{
    bool running = false;

    for (uint32_t i = 0u; i < daq->list_count; i++) {
        running = running || daq->lists[i].running;
    }
    return running;
}

static void run(sp_daq *daq, sp_daq_list *list, bool running)
{
    if (list->sampled) {
        daq->next_odt = 0u;
    }
    list->running = running;
    list->selected = false;
    list->sampled = false;
    list->skipped = 0u;
}

void sp_daq_stop(sp_daq *daq)
{
    for (uint32_t i = 0u; i < daq->list_count; i++) {
        run(daq, &daq->lists[i], false);
    }
}

static uint32_t free_daq(const daq_request *it)
{
    (void)memset(it->daq, 0, sizeof(*it->daq));
    return SP_XCP_OK;
}

static uint32_t alloc_daq(const daq_request *it)
{
    const uint32_t count = sp_get_bytes(&it->given[2], 2u);

    if (it->daq->odt_count > 0u) {
        return SP_XCP_SEQUENCE;
    }
    if (count > SP_DAQ_LISTS) {
        return SP_XCP_MEMORY_OVERFLOW;
    }
    it->daq->list_count = count;
    return SP_XCP_OK;
}

static uint32_t allocate(sp_daq_span *span, uint8_t count, uint32_t *used, uint32_t capacity)
{
    if (span->count > 0u) {
        return SP_XCP_SEQUENCE;
    }
    if (count > (capacity - *used)) {
        return SP_XCP_MEMORY_OVERFLOW;
    }
    *span = (sp_daq_span){.first = (uint8_t)*used, .count = count};
    *used += count;
    return SP_XCP_OK;
}

static uint32_t alloc_odt(const daq_request *it)
{
    return (it->daq->entry_count > 0u) ? SP_XCP_SEQUENCE
                                       : allocate(&it->list->odts, it->given[4], &it->daq->odt_count, SP_DAQ_ODTS);
}

static uint32_t alloc_odt_entry(const daq_request *it)
{
    if (it->given[4] >= it->list->odts.count) {
        return SP_XCP_OUT_OF_RANGE;
    }
    return allocate(&it->daq->odts[it->list->odts.first + it->given[4]], it->given[5], &it->daq->entry_count,
                    SP_DAQ_ENTRIES);
}

static uint32_t clear_daq_list(const daq_request *it)
{
    run(it->daq, it->list, false);
    for (uint32_t i = 0u; i < it->list->odts.count; i++) {
        const sp_daq_span *odt = &it->daq->odts[it->list->odts.first + i];

        for (uint32_t k = 0u; k < odt->count; k++) {
            it->daq->entries[odt->first + k].size = 0u;
        }
    }
    return SP_XCP_OK;
}

static uint32_t set_daq_ptr(const daq_request *it)
{
    if (it->given[4] >= it->list->odts.count) {
        return SP_XCP_OUT_OF_RANGE;
    }
    const sp_daq_span *odt = &it->daq->odts[it->list->odts.first + it->given[4]];

    if (it->given[5] >= odt->count) {
        return SP_XCP_OUT_OF_RANGE;
    }
    it->daq->pointer = (sp_daq_span){(uint8_t)(odt->first + it->given[5]), (uint8_t)(odt->count - it->given[5])};
    return SP_XCP_OK;
}

static uint32_t write_daq(const daq_request *it)
{
    sp_daq_span *pointer = &it->daq->pointer;
    const uint8_t size = it->given[2];
    uint32_t offset = 0u;

    if ((pointer->count == 0u) || (it->given[1] != WHOLE_BYTES) || (size > ODT_BYTES)) {
        return SP_XCP_OUT_OF_RANGE;
    }
    if ((it->given[3] != 0u) ||
        (sp_xcp_locate(sp_get_bytes(&it->given[4], 4u), size, SP_WORKING_PAGE, false, &offset) != SP_XCP_OK)) {
        return SP_XCP_ACCESS_DENIED;
    }
    it->daq->entries[pointer->first] = (sp_daq_entry){.offset = (uint16_t)offset, .size = size};
    pointer->first++;
    pointer->count--;
    return SP_XCP_OK;
}

static uint32_t set_daq_list_mode(const daq_request *it)
{
    if (it->given[1] != 0u) { /* stimulation, time stamps, or frames without their number */
        return SP_XCP_MODE_NOT_VALID;
    }
    if (sp_get_bytes(&it->given[4], 2u) != 0u) {
        return SP_XCP_OUT_OF_RANGE;
    }
    it->list->prescaler = it->given[6];
    return SP_XCP_OK;
}

static uint32_t get_daq_list_mode(const daq_request *it)
{
    it->answer[1] = (uint8_t)((it->list->selected ? 0x01u : 0u) | (it->list->running ? 0x40u : 0u));
    it->answer[6] = it->list->prescaler;
    return SP_XCP_OK;
}

static bool fits_its_frames(const sp_daq *daq, const sp_daq_list *list)
{
    bool fits = list->odts.count > 0u;

    for (uint32_t i = 0u; i < list->odts.count; i++) {
        const sp_daq_span *odt = &daq->odts[list->odts.first + i];
        uint32_t size = 0u;

        for (uint32_t k = 0u; k < odt->count; k++) {
            size += daq->entries[odt->first + k].size;
        }
        fits = fits && (size <= ODT_BYTES);
    }
    return fits;
}

static uint32_t start_stop_daq_list(const daq_request *it)
{
    const uint32_t mode = it->given[1];

    if (mode > SELECT) {
        return SP_XCP_MODE_NOT_VALID;
    }
    if ((mode != STOP) && !fits_its_frames(it->daq, it->list)) {
        return SP_XCP_DAQ_CONFIG;
    }
    if (mode == SELECT) {
        it->list->selected = true;
    } else {
        run(it->daq, it->list, mode == START);
    }
    it->answer[1] = it->list->odts.first;
    return SP_XCP_OK;
}

/* 0 stops all lists, 1 starts the selected ones, and 2 stops those. */
static uint32_t start_stop_synch(const daq_request *it)
{
    const uint32_t mode = it->given[1];

    if (mode > 2u) {
        return SP_XCP_MODE_NOT_VALID;
    }
    for (uint32_t i = 0u; i < it->daq->list_count; i++) {
        if ((mode == STOP) || it->daq->lists[i].selected) {
            run(it->daq, &it->daq->lists[i], mode == START);
        }
    }
    return SP_XCP_OK;
}

static uint32_t get_daq_processor_info(const daq_request *it)
{
    it->answer[1] = 0x83u; /* dynamic, with a prescaler, and an event for an overload */
    it->answer[2] = SP_DAQ_LISTS;
    it->answer[4] = 1u; /* event channels */
    return SP_XCP_OK;
}

static uint32_t get_daq_resolution_info(const daq_request *it)
{
    it->answer[1] = 1u; /* the granularity of an entry, in bytes */
    it->answer[2] = ODT_BYTES;
    it->answer[3] = 1u;
    return SP_XCP_OK;
}

static uint32_t get_daq_event_info(const daq_request *it)
{
    it->answer[1] = 0x84u; /* for DAQ, and consistent over the whole event */
    it->answer[2] = SP_DAQ_LISTS;
    it->answer[4] = SP_XCP_CYCLE;
    it->answer[5] = SP_XCP_CYCLE_UNIT;
    return (sp_get_bytes(&it->given[2], 2u) == 0u) ? SP_XCP_OK : SP_XCP_OUT_OF_RANGE;
}

static const struct {
    uint8_t code;
    uint8_t length;
    bool names_a_list;
    bool changes_the_lists;
    uint32_t (*carry_out)(const daq_request *it);
} commands[] = {
    {0xE3u, 4u, true, false, clear_daq_list},
    {0xE2u, 6u, true, true, set_daq_ptr},
    {0xE1u, 8u, false, true, write_daq},
    {0xE0u, 8u, true, false, set_daq_list_mode},
    {0xDFu, 4u, true, false, get_daq_list_mode},
    {0xDEu, 4u, true, false, start_stop_daq_list},
    {0xDDu, 2u, false, false, start_stop_synch},
    {0xDAu, 1u, false, false, get_daq_processor_info},
    {0xD9u, 1u, false, false, get_daq_resolution_info},
    {0xD7u, 4u, false, false, get_daq_event_info},
    {0xD6u, 1u, false, false, free_daq},
    {0xD5u, 4u, false, true, alloc_daq},
    {0xD4u, 5u, true, true, alloc_odt},
    {0xD3u, 6u, true, true, alloc_odt_entry},
};

uint32_t sp_daq_command(sp_daq *daq, const sp_can_frame *command, uint8_t *answer)
{
    const uint32_t list = sp_get_bytes(&command->data[2], 2u);
    const daq_request it = {.daq = daq,
                            .list = &daq->lists[list % SP_DAQ_LISTS],
                            .given = command->data,
                            .answer = answer};
    uint32_t result = SP_XCP_UNKNOWN;

    for (size_t i = 0u; i < (sizeof(commands) / sizeof(commands[0])); i++) {
        if (commands[i].code != command->data[0]) {
            /* It is another's. */
        } else if (command->length < commands[i].length) {
            result = SP_XCP_SYNTAX;
        } else if (commands[i].names_a_list && (list >= daq->list_count)) {
            result = SP_XCP_OUT_OF_RANGE;
        } else if (commands[i].changes_the_lists && sp_daq_is_running(daq)) {
            result = SP_XCP_DAQ_ACTIVE;
        } else {
            result = commands[i].carry_out(&it);
        }
    }
    return result;
}

/* Or the count of lists, if all is sent. */
static uint32_t first_sampled(const sp_daq *daq)
{
    uint32_t list = 0u;

    while ((list < daq->list_count) && !daq->lists[list].sampled) {
        list++;
    }
    return list;
}

/* While the last sample is still being sent, this one is left out. */
void sp_daq_sample(sp_daq *daq, const sp_node_memory *memory)
{
    const bool sending = first_sampled(daq) < daq->list_count;

    for (uint32_t i = 0u; i < daq->list_count; i++) {
        sp_daq_list *list = &daq->lists[i];
        const bool due = list->running && (list->skipped == 0u);

        list->skipped = ((list->skipped + 1u) < list->prescaler) ? (uint8_t)(list->skipped + 1u) : 0u;
        list->sampled = list->sampled || (due && !sending);
        daq->overloaded = daq->overloaded || (due && sending);
    }
    if (!sending) {
        daq->sample = *memory;
    }
}

static void send_odt(const sp_daq *daq, uint32_t number)
{
    const sp_daq_span *odt = &daq->odts[number];
    sp_can_frame frame = sp_xcp_packet(number);
    uint32_t filled = 1u;

    for (uint32_t i = 0u; i < odt->count; i++) {
        const sp_daq_entry *entry = &daq->entries[odt->first + i];

        for (uint32_t k = 0u; (k < entry->size) && (filled <= ODT_BYTES); k++) {
            frame.data[filled] = sp_byte_of(daq->sample.words, entry->offset + k);
            filled++;
        }
    }
    sp_port_send(&frame);
}

void sp_daq_send(sp_daq *daq)
{
    for (uint32_t sent = 0u; (sent < SP_DAQ_FRAMES_A_TICK) && (first_sampled(daq) < daq->list_count); sent++) {
        sp_daq_list *list = &daq->lists[first_sampled(daq)];

        send_odt(daq, list->odts.first + daq->next_odt);
        daq->next_odt = (daq->next_odt + 1u) % list->odts.count;
        list->sampled = daq->next_odt > 0u;
    }
    if (daq->overloaded) {
        sp_can_frame event = sp_xcp_packet(PID_EVENT);

        event.data[1] = EVENT_OVERLOAD;
        sp_port_send(&event);
        daq->overloaded = false;
    }
}
