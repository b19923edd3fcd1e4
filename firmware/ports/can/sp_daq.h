/* XCP's measurement: dynamic DAQ lists on one event, the drive function's step. A sample is copied at once, and sent
 * over the following ticks, behind the drive's own frames. */
#ifndef SP_DAQ_H
#define SP_DAQ_H

#include "sp_xcp_memory.h"

#define SP_DAQ_LISTS 8u
#define SP_DAQ_ODTS 124u /* an ODT is one frame */
#define SP_DAQ_ENTRIES 160u
#define SP_DAQ_FRAMES_A_TICK SP_TICK_MS /* 64 % of 250 kbit/s */

typedef struct {
    uint8_t first;
    uint8_t count;
} sp_daq_span;

typedef struct {
    sp_daq_span odts;
    uint8_t prescaler;
    uint8_t skipped;
    bool selected;
    bool running;
    bool sampled;
} sp_daq_list;

typedef struct {
    uint16_t offset;
    uint8_t size;
} sp_daq_entry;

typedef struct {
    sp_daq_list lists[SP_DAQ_LISTS];
    sp_daq_span odts[SP_DAQ_ODTS];
    sp_daq_entry entries[SP_DAQ_ENTRIES];
    uint32_t list_count;
    uint32_t odt_count;
    uint32_t entry_count;
    sp_daq_span pointer; /* the entries that WRITE_DAQ has yet to fill */
    sp_node_memory sample;
    uint32_t next_odt; /* of the first list that is sampled */
    bool overloaded;
} sp_daq;

/* Returns SP_XCP_UNKNOWN for a command that is not about DAQ. */
uint32_t sp_daq_command(sp_daq *daq, const sp_can_frame *command, uint8_t *answer);

bool sp_daq_is_running(const sp_daq *daq);
void sp_daq_stop(sp_daq *daq);
void sp_daq_sample(sp_daq *daq, const sp_node_memory *memory);
void sp_daq_send(sp_daq *daq);

#endif
