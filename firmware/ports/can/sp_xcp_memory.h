/* What XCP can reach. Its addresses are not the processor's: this table leads from them to the node's memory. */
#ifndef SP_XCP_MEMORY_H
#define SP_XCP_MEMORY_H

#include "sp_node_data.h"

/* What a command returns: an error code of the standard's, or this. */
#define SP_XCP_OK 0xFFu
#define SP_XCP_SYNCH 0x00u
#define SP_XCP_DAQ_ACTIVE 0x11u
#define SP_XCP_UNKNOWN 0x20u
#define SP_XCP_SYNTAX 0x21u
#define SP_XCP_OUT_OF_RANGE 0x22u
#define SP_XCP_WRITE_PROTECTED 0x23u
#define SP_XCP_ACCESS_DENIED 0x24u
#define SP_XCP_PAGE_NOT_VALID 0x26u
#define SP_XCP_MODE_NOT_VALID 0x27u
#define SP_XCP_SEGMENT_NOT_VALID 0x28u
#define SP_XCP_SEQUENCE 0x29u
#define SP_XCP_DAQ_CONFIG 0x2Au
#define SP_XCP_MEMORY_OVERFLOW 0x30u

#define SP_WORKING_PAGE 0u
#define SP_REFERENCE_PAGE 1u
#define SP_PAGES 2u

typedef struct {
    uint32_t address;
    uint32_t size;
    uint16_t offset[SP_PAGES]; /* in bytes of the node's memory */
    bool writable[SP_PAGES];
} sp_xcp_area;

extern const sp_xcp_area sp_xcp_areas[SP_XCP_AREAS];

/* Finds a block that lies wholly within one area. */
static inline uint32_t sp_xcp_locate(uint32_t address, uint32_t size, uint32_t page, bool writing, uint32_t *offset)
{
    uint32_t result = SP_XCP_ACCESS_DENIED;

    for (uint32_t i = 0u; i < SP_XCP_AREAS; i++) {
        const sp_xcp_area *area = &sp_xcp_areas[i];
        const uint32_t into = address - area->address;

        if ((into < area->size) && (size <= (area->size - into))) {
            *offset = area->offset[page] + into;
            result = (writing && !area->writable[page]) ? (uint32_t)SP_XCP_WRITE_PROTECTED : SP_XCP_OK;
        }
    }
    return result;
}

/* A packet of eight bytes from the node, with this identifier and then zeros. */
static inline sp_can_frame sp_xcp_packet(uint32_t pid)
{
    return (sp_can_frame){.id = SP_XCP_ANSWER_ID, .length = 8u, .data = {(uint8_t)pid}};
}

#endif
