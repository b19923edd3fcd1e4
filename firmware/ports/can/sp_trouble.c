#include "sp_trouble.h"

#include <string.h>

#include "sp_bytes.h"

#define MOST_OCCURRENCES 126u
#define UNKNOWN_OCCURRENCES 127u
#define ENTRY_WORDS (1u + (SP_FREEZE_BYTES / 4u))

typedef char sp_the_memory_fits_a_record[((SP_REMEMBERED_CODES * ENTRY_WORDS) <= SP_RECORD_WORDS) ? 1 : -1];
typedef char sp_all_codes_fit_a_report[((2u + (4u * SP_TROUBLE_CODES)) <= SP_REPORT_BYTES) ? 1 : -1];

/* Its place in the memory, or the count if it has none. */
static uint32_t place_of(const sp_trouble *trouble, uint32_t code)
{
    uint32_t place = 0u;

    while ((place < trouble->count) && (trouble->remembered[place].code != code)) {
        place++;
    }
    return place;
}

static bool is_active(const sp_trouble *trouble, uint32_t code)
{
    bool active = false;

    for (uint32_t i = 0u; i < SP_TROUBLE_CODES; i++) {
        active = active || (trouble->active[i] && (sp_trouble_codes[i].code == code));
    }
    return active;
}

/* The oldest first, and at most this many. */
static void forget(sp_trouble *trouble, bool active, uint32_t most)
{
    uint32_t kept = 0u;

    for (uint32_t i = 0u; i < trouble->count; i++) {
        if (((i - kept) >= most) || (is_active(trouble, trouble->remembered[i].code) != active)) {
            trouble->remembered[kept] = trouble->remembered[i];
            kept++;
        }
    }
    trouble->unsaved = trouble->unsaved || (kept < trouble->count);
    trouble->count = kept;
}

static void remember(sp_trouble *trouble, uint32_t code, const sp_node_memory *memory)
{
    if (place_of(trouble, code) == SP_REMEMBERED_CODES) {
        forget(trouble, false, 1u);
    }
    const uint32_t place = place_of(trouble, code);

    if (place < SP_REMEMBERED_CODES) {
        sp_remembered_code *entry = &trouble->remembered[place];

        if (place == trouble->count) {
            *entry = (sp_remembered_code){.code = code};
            for (uint32_t i = 0u; i < SP_FREEZE_FIELDS; i++) {
                sp_field_write(&sp_freeze_fields[i], memory->words[sp_freeze_fields[i].word], entry->freeze_frame);
            }
            trouble->count++;
        }
        if (entry->occurrences < MOST_OCCURRENCES) {
            entry->occurrences++;
            trouble->unsaved = true;
        }
    }
}

void sp_trouble_step(sp_trouble *trouble, const sp_node_memory *memory)
{
    for (uint32_t i = 0u; i < SP_TROUBLE_CODES; i++) {
        const sp_trouble_code *row = &sp_trouble_codes[i];
        const bool present = (memory->words[row->word] & row->mask) == row->value;

        if (present && !trouble->active[i]) {
            remember(trouble, row->code, memory);
        }
        trouble->unreported = trouble->unreported || (present != trouble->active[i]);
        trouble->active[i] = present;
    }
}

void sp_trouble_clear(sp_trouble *trouble, bool active)
{
    forget(trouble, active, SP_REMEMBERED_CODES);
    if (active) {
        (void)memset(trouble->active, 0, sizeof(trouble->active));
        trouble->unreported = true;
    }
}

static uint32_t with_occurrences(const sp_trouble *trouble, uint32_t code)
{
    const uint32_t place = place_of(trouble, code);
    const uint32_t occurrences = (place < trouble->count) ? trouble->remembered[place].occurrences
                                                          : UNKNOWN_OCCURRENCES;

    return code | (occurrences << 24u);
}

/* The lamps, none flashing, and the zeros that stand for no code. */
static void begin_report(const sp_trouble *trouble, uint8_t *bytes)
{
    sp_put_bytes(&bytes[0], 2u, 0xFF00u);
    sp_put_bytes(&bytes[2], 4u, 0u);
    for (uint32_t i = 0u; i < SP_TROUBLE_CODES; i++) {
        bytes[0] = (uint8_t)(bytes[0] | (trouble->active[i] ? sp_trouble_codes[i].lamp : 0u));
    }
}

uint32_t sp_trouble_dm1(const sp_trouble *trouble, uint8_t *bytes)
{
    uint32_t size = 2u;

    begin_report(trouble, bytes);
    for (uint32_t i = 0u; i < SP_TROUBLE_CODES; i++) {
        if (trouble->active[i]) {
            sp_put_bytes(&bytes[size], 4u, with_occurrences(trouble, sp_trouble_codes[i].code));
            size += 4u;
        }
    }
    return (size > 2u) ? size : 6u;
}

uint32_t sp_trouble_dm2(const sp_trouble *trouble, uint8_t *bytes)
{
    uint32_t size = 2u;

    begin_report(trouble, bytes);
    for (uint32_t i = 0u; i < trouble->count; i++) {
        if (!is_active(trouble, trouble->remembered[i].code)) {
            sp_put_bytes(&bytes[size], 4u, with_occurrences(trouble, trouble->remembered[i].code));
            size += 4u;
        }
    }
    return (size > 2u) ? size : 6u;
}

/* Each entry: its length, the code, the standard's eight bytes with only the engine's speed known, and our own. */
uint32_t sp_trouble_dm4(const sp_trouble *trouble, uint8_t *bytes)
{
    (void)memset(bytes, 0, 5u);
    for (uint32_t i = 0u; i < trouble->count; i++) {
        const sp_remembered_code *known = &trouble->remembered[i];
        uint8_t *entry = &bytes[i * SP_DM4_ENTRY_BYTES];

        entry[0] = (uint8_t)(SP_DM4_ENTRY_BYTES - 1u);
        sp_put_bytes(&entry[1], 4u, with_occurrences(trouble, known->code));
        (void)memset(&entry[5], 0xFF, 8u);
        (void)memcpy(&entry[7], known->freeze_frame, 2u);
        (void)memcpy(&entry[13], &known->freeze_frame[2], SP_FREEZE_BYTES - 2u);
    }
    return (trouble->count > 0u) ? (trouble->count * SP_DM4_ENTRY_BYTES) : 5u;
}

void sp_trouble_to_record(const sp_trouble *trouble, sp_record *record)
{
    for (uint32_t i = 0u; i < trouble->count; i++) {
        uint32_t *words = &record->words[i * ENTRY_WORDS];

        words[0] = with_occurrences(trouble, trouble->remembered[i].code);
        for (uint32_t k = 1u; k < ENTRY_WORDS; k++) {
            words[k] = sp_get_bytes(&trouble->remembered[i].freeze_frame[4u * (k - 1u)], 4u);
        }
    }
    record->count = trouble->count * ENTRY_WORDS;
}

void sp_trouble_from_record(sp_trouble *trouble, const sp_record *record)
{
    const uint32_t count = record->count / ENTRY_WORDS;

    trouble->count = (count < SP_REMEMBERED_CODES) ? count : SP_REMEMBERED_CODES;
    for (uint32_t i = 0u; i < trouble->count; i++) {
        const uint32_t *words = &record->words[i * ENTRY_WORDS];

        trouble->remembered[i].code = words[0] & 0xFFFFFFu;
        trouble->remembered[i].occurrences = (uint8_t)(words[0] >> 24u);
        for (uint32_t k = 0u; k < SP_FREEZE_BYTES; k++) {
            trouble->remembered[i].freeze_frame[k] = sp_byte_of(&words[1], k);
        }
    }
}
