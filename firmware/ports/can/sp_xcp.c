#include "sp_xcp.h"

#include <stddef.h>

#include "sp_bytes.h"

#define CONNECT 0xFFu
#define PID_ANSWER 0xFFu
#define PID_ERROR 0xFEu
#define PID_EVENT 0xFDu
#define EVENT_STORED 0x03u
#define STORE_CAL 0x01u
#define DAQ_RUNNING 0x40u
#define PAGE_OF_THE_DRIVE 0x01u
#define PAGE_OF_THE_TOOL 0x02u
#define ALL_SEGMENTS 0x80u
#define NOWHERE 0u /* no area has this address */

typedef struct {
    sp_xcp *xcp;
    sp_node_memory *memory;
    sp_store *store;
    uint32_t length;
    const uint8_t *given;
    uint8_t *answer;
} xcp_request;

bool sp_xcp_may_write(const sp_node_memory *memory)
{
    return (SP_XCP_WRITE != 0u) || (memory->named.status.service_switch == 1u);
}

bool sp_xcp_is_in_force(const sp_node_memory *memory, uint32_t page)
{
    const uint32_t working = SP_WORKING_WORD;
    const uint32_t first = working + (page * SP_TUNING_WORDS); /* The reference page follows it. */
    bool same = true;

    for (uint32_t i = 0u; i < SP_TUNING_WORDS; i++) {
        same = same && (memory->words[first + i] == memory->words[SP_IN_FORCE_WORD + i]);
    }
    return same;
}

static uint32_t open_session(const xcp_request *it)
{
    it->xcp->connected = true;
    it->answer[1] = 0x05u; /* calibration and DAQ */
    it->answer[2] = 0x80u; /* the lowest byte first; byte addresses; GET_COMM_MODE_INFO */
    it->answer[3] = 8u;    /* the longest command */
    it->answer[4] = 8u;    /* the longest DAQ packet */
    it->answer[6] = 1u;    /* the versions of protocol and transport */
    it->answer[7] = 1u;
    return SP_XCP_OK;
}

static uint32_t close_session(const xcp_request *it)
{
    it->xcp->connected = false;
    sp_daq_stop(&it->xcp->daq);
    return SP_XCP_OK;
}

static uint32_t get_status(const xcp_request *it)
{
    it->answer[1] = (uint8_t)((it->xcp->storing ? STORE_CAL : 0u) |
                              (sp_daq_is_running(&it->xcp->daq) ? DAQ_RUNNING : 0u));
    return SP_XCP_OK;
}

static uint32_t synch(const xcp_request *it)
{
    (void)it;
    return SP_XCP_SYNCH;
}

static uint32_t get_comm_mode_info(const xcp_request *it)
{
    it->answer[7] = 0x10u; /* version 1.0, with no block transfers */
    return SP_XCP_OK;
}

/* Type 1 is the name of the A2L file, with which the EPK begins. Types 0 and 5 are the whole EPK. */
static uint32_t get_id(const xcp_request *it)
{
    const uint32_t type = it->given[1];

    if ((type == 0u) || (type == 1u) || (type == 5u)) {
        it->answer[4] = (type == 1u) ? SP_XCP_NAME_BYTES : SP_XCP_EPK_BYTES;
        it->xcp->address = SP_XCP_EPK_ADDRESS;
    }
    return SP_XCP_OK;
}

/* Only what the drive function has accepted is ever stored. */
static uint32_t set_request(const xcp_request *it)
{
    if ((it->given[1] != STORE_CAL) || !sp_xcp_is_in_force(it->memory, SP_WORKING_PAGE)) {
        return SP_XCP_OUT_OF_RANGE;
    }
    it->store->changed[SP_STORED_TUNING] = true;
    it->xcp->storing = true;
    return SP_XCP_OK;
}

static uint32_t set_mta(const xcp_request *it)
{
    it->xcp->address = (it->given[3] == 0u) ? sp_get_bytes(&it->given[4], 4u) : NOWHERE;
    return SP_XCP_OK;
}

/* Finds the next block, and moves on past it. */
static uint32_t next_block(sp_xcp *xcp, uint32_t size, bool writing, uint32_t *offset)
{
    const uint32_t result = (size > 0u) ? sp_xcp_locate(xcp->address, size, xcp->tool_page, writing, offset)
                                        : SP_XCP_OUT_OF_RANGE;

    xcp->address += (result == SP_XCP_OK) ? size : 0u;
    return result;
}

static uint32_t upload(const xcp_request *it)
{
    const uint32_t size = it->given[1];
    uint32_t offset = 0u;
    const uint32_t result = (size <= 7u) ? next_block(it->xcp, size, false, &offset) : SP_XCP_OUT_OF_RANGE;

    for (uint32_t i = 0u; (result == SP_XCP_OK) && (i < size); i++) {
        it->answer[1u + i] = sp_byte_of(it->memory->words, offset + i);
    }
    return result;
}

static uint32_t short_upload(const xcp_request *it)
{
    (void)set_mta(it);
    return upload(it);
}

static uint32_t build_checksum(const xcp_request *it)
{
    const uint32_t size = sp_get_bytes(&it->given[4], 4u);
    uint32_t offset = 0u;
    const uint32_t result = next_block(it->xcp, size, false, &offset);

    if (result == SP_XCP_OK) {
        it->answer[1] = 0x09u; /* CRC-32 */
        sp_put_bytes(&it->answer[4], 4u, sp_crc32(it->memory->words, offset, size));
    }
    return result;
}

/* A block comes six bytes at a time, and so a value may be cut in two. Its first bytes wait for the rest. */
static uint32_t download(const xcp_request *it)
{
    sp_xcp *xcp = it->xcp;
    const uint32_t size = it->given[1];
    uint32_t offset = 0u;

    if ((size > 6u) || ((size + 2u) > it->length)) {
        return SP_XCP_OUT_OF_RANGE;
    }
    const uint32_t start = xcp->address;
    const uint32_t result = next_block(xcp, size, true, &offset);

    if (result != SP_XCP_OK) {
        return result;
    }
    if (((start % 4u) != 0u) && (start != xcp->download_end)) {
        xcp->address = start;
        return SP_XCP_OUT_OF_RANGE;
    }
    for (uint32_t i = 0u; i < size; i++) {
        const uint32_t place = (offset + i) % 4u;

        xcp->arriving[place] = it->given[2u + i];
        if (place == 3u) {
            it->memory->words[(offset + i) / 4u] = sp_get_bytes(xcp->arriving, 4u);
        }
    }
    xcp->download_end = xcp->address;
    return SP_XCP_OK;
}

static uint32_t set_cal_page(const xcp_request *it)
{
    const uint32_t mode = it->given[1];
    const uint32_t page = it->given[3];

    if ((it->given[2] != 0u) && ((mode & ALL_SEGMENTS) == 0u)) {
        return SP_XCP_SEGMENT_NOT_VALID;
    }
    if (page >= SP_PAGES) {
        return SP_XCP_PAGE_NOT_VALID;
    }
    if ((mode & PAGE_OF_THE_DRIVE) != 0u) {
        if ((page != it->xcp->drive_page) && !sp_xcp_may_write(it->memory)) {
            return SP_XCP_WRITE_PROTECTED;
        }
        it->xcp->drive_page = page;
    }
    if ((mode & PAGE_OF_THE_TOOL) != 0u) {
        it->xcp->tool_page = page;
    }
    return SP_XCP_OK;
}

static uint32_t get_cal_page(const xcp_request *it)
{
    const uint32_t mode = it->given[1];

    if ((mode != PAGE_OF_THE_DRIVE) && (mode != PAGE_OF_THE_TOOL)) {
        return SP_XCP_MODE_NOT_VALID;
    }
    it->answer[3] = (uint8_t)((mode == PAGE_OF_THE_DRIVE) ? it->xcp->drive_page : it->xcp->tool_page);
    return (it->given[2] == 0u) ? SP_XCP_OK : SP_XCP_SEGMENT_NOT_VALID;
}

static uint32_t get_pag_processor_info(const xcp_request *it)
{
    it->answer[1] = 1u; /* segments */
    return SP_XCP_OK;
}

static uint32_t copy_cal_page(const xcp_request *it)
{
    if ((it->given[1] != 0u) || (it->given[3] != 0u)) {
        return SP_XCP_SEGMENT_NOT_VALID;
    }
    if ((it->given[2] >= SP_PAGES) || (it->given[4] >= SP_PAGES)) {
        return SP_XCP_PAGE_NOT_VALID;
    }
    if (it->given[4] == SP_REFERENCE_PAGE) {
        return SP_XCP_WRITE_PROTECTED;
    }
    if (it->given[2] == SP_REFERENCE_PAGE) {
        it->memory->named.working = it->memory->named.reference;
    }
    return SP_XCP_OK;
}

static const struct {
    uint8_t code;
    uint8_t length;
    bool writes;
    uint32_t (*carry_out)(const xcp_request *it);
} commands[] = {
    {CONNECT, 1u, false, open_session},
    {0xFEu, 1u, false, close_session},
    {0xFDu, 1u, false, get_status},
    {0xFCu, 1u, false, synch},
    {0xFBu, 1u, false, get_comm_mode_info},
    {0xFAu, 2u, false, get_id},
    {0xF9u, 4u, true, set_request},
    {0xF6u, 8u, false, set_mta},
    {0xF5u, 2u, false, upload},
    {0xF4u, 8u, false, short_upload},
    {0xF3u, 8u, false, build_checksum},
    {0xF0u, 2u, true, download},
    {0xEBu, 4u, false, set_cal_page},
    {0xEAu, 3u, false, get_cal_page},
    {0xE9u, 1u, false, get_pag_processor_info},
    {0xE4u, 5u, true, copy_cal_page},
};

static uint32_t carry_out(const xcp_request *it, const sp_can_frame *command)
{
    for (size_t i = 0u; i < (sizeof(commands) / sizeof(commands[0])); i++) {
        if (commands[i].code == command->data[0]) {
            if (command->length < commands[i].length) {
                return SP_XCP_SYNTAX;
            }
            return (commands[i].writes && !sp_xcp_may_write(it->memory)) ? SP_XCP_WRITE_PROTECTED
                                                                         : commands[i].carry_out(it);
        }
    }
    return sp_daq_command(&it->xcp->daq, command, it->answer);
}

void sp_xcp_receive(sp_xcp *xcp, const sp_can_frame *frame)
{
    if ((frame->id == SP_XCP_COMMAND_ID) && (frame->length > 0u)) {
        if (xcp->waiting == SP_XCP_QUEUE) { /* Commands are lost, so the rest of a block would go to the wrong place. */
            xcp->waiting = 0u;
            xcp->address = NOWHERE;
        }
        xcp->commands[(xcp->first + xcp->waiting) % SP_XCP_QUEUE] = *frame;
        xcp->waiting++;
    }
}

static void send_two_bytes(uint32_t pid, uint32_t code)
{
    sp_can_frame frame = sp_xcp_packet(pid);

    frame.data[1] = (uint8_t)code;
    sp_port_send(&frame);
}

void sp_xcp_tick(sp_xcp *xcp, sp_node_memory *memory, sp_store *store)
{
    if (xcp->storing && !sp_store_is_behind(store, SP_STORED_TUNING)) {
        xcp->storing = false;
        if (xcp->connected) {
            send_two_bytes(PID_EVENT, EVENT_STORED);
        }
    }
    const sp_can_frame *command = &xcp->commands[xcp->first];

    if ((xcp->waiting > 0u) && (xcp->connected || (command->data[0] == CONNECT))) {
        sp_can_frame answer = sp_xcp_packet(PID_ANSWER);
        const xcp_request it = {xcp, memory, store, command->length, command->data, answer.data};
        const uint32_t result = carry_out(&it, command);

        if (result == SP_XCP_OK) {
            sp_port_send(&answer);
        } else {
            send_two_bytes(PID_ERROR, result);
        }
    }
    if (xcp->waiting > 0u) {
        xcp->first = (xcp->first + 1u) % SP_XCP_QUEUE;
        xcp->waiting--;
    }
    sp_daq_send(&xcp->daq);
}
