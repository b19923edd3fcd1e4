#include "sp_stored_tuning.h"

#include "sp_field.h"

typedef char sp_the_tuning_fits_a_record[((2u * SP_TUNING_WORDS) <= SP_RECORD_WORDS) ? 1 : -1];

void sp_tuning_to_record(const sp_node_memory *memory, sp_record *record)
{
    record->count = 0u;
    for (uint32_t i = 0u; i < SP_TUNING_WORDS; i++) {
        const uint32_t value = memory->words[SP_IN_FORCE_WORD + i];

        if (value != memory->words[SP_REFERENCE_WORD + i]) {
            record->words[record->count] = sp_tuning_keys[i].key;
            record->words[record->count + 1u] = value;
            record->count += 2u;
        }
    }
}

bool sp_tuning_from_record(sp_node_memory *memory, const sp_record *record)
{
    uint32_t taken = 0u;

    for (uint32_t pair = 0u; (pair + 1u) < record->count; pair += 2u) {
        const float value = sp_float_of_word(record->words[pair + 1u]);

        for (uint32_t i = 0u; i < SP_TUNING_WORDS; i++) {
            const sp_tuning_key *known = &sp_tuning_keys[i];

            if ((known->key == record->words[pair]) && (value >= known->least) && (value <= known->most)) {
                memory->words[SP_WORKING_WORD + i] = record->words[pair + 1u];
                taken += 2u;
            }
        }
    }
    return taken == record->count;
}
