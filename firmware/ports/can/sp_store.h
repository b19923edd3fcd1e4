/* Records that survive a power cut at any moment. Each kind has two slots, which are written in turn, and the newest
 * record with a right checksum counts. */
#ifndef SP_STORE_H
#define SP_STORE_H

#include <stdbool.h>

#include "sp_port.h"

#define SP_STORED_TUNING 0u
#define SP_STORED_FAULTS 1u
#define SP_STORED_KINDS 2u
#define SP_RECORD_WORDS ((SP_SLOT_BYTES / 4u) - 4u)

typedef struct {
    uint32_t format;
    uint32_t sequence;
    uint32_t count;
    uint32_t words[SP_RECORD_WORDS];
    uint32_t crc;
} sp_record;

typedef struct {
    union {
        sp_record record;
        uint32_t words[SP_SLOT_BYTES / 4u];
    } slot;
    uint32_t sequence[SP_STORED_KINDS]; /* of the next record */
    bool changed[SP_STORED_KINDS];      /* since its last record was begun */
    bool saving;
    bool failed;
    uint32_t kind; /* that is being saved */
    uint32_t pause_ms;
} sp_store;

/* Leaves the newest record in the store, or an empty one. Returns false if there was one, and it is damaged. */
bool sp_store_load(sp_store *store, uint32_t kind);

/* If this is true, fill the store's record, and call sp_store_begin. */
bool sp_store_is_due(const sp_store *store, uint32_t kind);
void sp_store_begin(sp_store *store, uint32_t kind);
void sp_store_tick(sp_store *store);

/* Whether a change has yet to reach the slot. A save that fails is tried again. */
bool sp_store_is_behind(const sp_store *store, uint32_t kind);

#endif
