#include "sp_store.h"

#include "sp_bytes.h"
#include "sp_node_data.h"

#define FORMAT 1u
#define PAUSE_MS 1000u /* between two saves, so that no flood of requests wears the memory out quickly */

static uint32_t crc_of(const sp_store *store)
{
    return sp_crc32(store->slot.words, 0u, SP_SLOT_BYTES - 4u);
}

static uint32_t slot_of(uint32_t kind, uint32_t sequence)
{
    return (2u * kind) + (sequence % 2u);
}

static bool is_blank(const sp_record *record)
{
    return (record->format == record->crc) && ((record->crc == 0u) || (record->crc == UINT32_MAX));
}

static bool read_slot(sp_store *store, uint32_t kind, uint32_t which)
{
    const sp_record *record = &store->slot.record;

    sp_port_load(slot_of(kind, which), store->slot.words);
    return (record->format == FORMAT) && (record->count <= SP_RECORD_WORDS) && (record->crc == crc_of(store));
}

bool sp_store_load(sp_store *store, uint32_t kind)
{
    sp_record *record = &store->slot.record;
    uint32_t next = 0u;
    bool blank = true;

    for (uint32_t which = 0u; which < 2u; which++) {
        if (read_slot(store, kind, which) && (record->sequence >= next)) {
            next = record->sequence + 1u;
        }
        blank = blank && is_blank(record);
    }
    const bool found = (next > 0u) && read_slot(store, kind, next - 1u);

    if (!found) {
        record->count = 0u;
    }
    store->sequence[kind] = next;
    return found || blank;
}

bool sp_store_is_due(const sp_store *store, uint32_t kind)
{
    return store->changed[kind] && !store->saving && (store->pause_ms == 0u);
}

void sp_store_begin(sp_store *store, uint32_t kind)
{
    store->slot.record.format = FORMAT;
    store->slot.record.sequence = store->sequence[kind];
    store->slot.record.crc = crc_of(store);
    store->changed[kind] = false;
    store->kind = kind;
    store->saving = true;
}

void sp_store_tick(sp_store *store)
{
    const uint32_t kind = store->kind;

    if (store->pause_ms > 0u) {
        store->pause_ms -= SP_TICK_MS;
    }
    if (store->saving) {
        const uint32_t answer = sp_port_save(slot_of(kind, store->sequence[kind]), store->slot.words);

        if (answer != SP_SAVE_BUSY) {
            store->failed = answer != SP_SAVE_DONE;
            store->sequence[kind] += store->failed ? 0u : 1u;
            store->changed[kind] = store->changed[kind] || store->failed;
            store->saving = false;
            store->pause_ms = PAUSE_MS;
        }
    }
}

bool sp_store_is_behind(const sp_store *store, uint32_t kind)
{
    return store->changed[kind] || (store->saving && (store->kind == kind));
}
