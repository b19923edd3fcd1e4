/* The tuning in a record: each value that differs from the reference, beside a key made from its name. So a machine
 * keeps its calibration under a later build, and takes that build's values for the rest. */
#ifndef SP_STORED_TUNING_H
#define SP_STORED_TUNING_H

#include "sp_node_data.h"
#include "sp_store.h"

typedef struct {
    uint32_t key;
    float least;
    float most;
} sp_tuning_key;

extern const sp_tuning_key sp_tuning_keys[SP_TUNING_WORDS];

/* From the values in force. */
void sp_tuning_to_record(const sp_node_memory *memory, sp_record *record);

/* Into the working page. Returns false if a value was left out, being unknown to this build or outside its range. */
bool sp_tuning_from_record(sp_node_memory *memory, const sp_record *record);

#endif
