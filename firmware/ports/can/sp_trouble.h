/* Trouble codes: which are active, the memory of those that were, and the bodies of DM1, DM2 and DM4. */
#ifndef SP_TROUBLE_H
#define SP_TROUBLE_H

#include "sp_field.h"
#include "sp_node_data.h"
#include "sp_store.h"

#define SP_AMBER_LAMP 0x04u
#define SP_RED_LAMP 0x10u

#define SP_REMEMBERED_CODES 24u
#define SP_FREEZE_BYTES 16u
#define SP_DM4_ENTRY_BYTES (11u + SP_FREEZE_BYTES)
#define SP_REPORT_BYTES (SP_REMEMBERED_CODES * SP_DM4_ENTRY_BYTES)

/* It is active while the masked word has this value. */
typedef struct {
    uint32_t code; /* the SPN and FMI, as the three bytes that are sent */
    uint32_t mask;
    uint32_t value;
    uint8_t word;
    uint8_t lamp;
} sp_trouble_code;

extern const sp_trouble_code sp_trouble_codes[SP_TROUBLE_CODES];
extern const sp_field sp_freeze_fields[SP_FREEZE_FIELDS]; /* the engine's speed first */

typedef struct {
    uint32_t code;
    uint8_t occurrences;
    uint8_t freeze_frame[SP_FREEZE_BYTES]; /* of its first occurrence */
} sp_remembered_code;

typedef struct {
    bool active[SP_TROUBLE_CODES];
    sp_remembered_code remembered[SP_REMEMBERED_CODES]; /* the oldest first */
    uint32_t count;
    bool unreported; /* the active codes have changed */
    bool unsaved;    /* the memory has */
} sp_trouble;

void sp_trouble_step(sp_trouble *trouble, const sp_node_memory *memory);

/* DM11 clears the active codes, and DM3 the others. One whose cause is still there comes back. */
void sp_trouble_clear(sp_trouble *trouble, bool active);

/* Each fills at most SP_REPORT_BYTES, and returns how many. */
uint32_t sp_trouble_dm1(const sp_trouble *trouble, uint8_t *bytes);
uint32_t sp_trouble_dm2(const sp_trouble *trouble, uint8_t *bytes);
uint32_t sp_trouble_dm4(const sp_trouble *trouble, uint8_t *bytes);

void sp_trouble_to_record(const sp_trouble *trouble, sp_record *record);
void sp_trouble_from_record(sp_trouble *trouble, const sp_record *record);

#endif
