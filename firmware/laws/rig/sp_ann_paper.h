/* The control paper's 2-5-2 net. It has no memory, so it keeps an offset and may chatter. */
#ifndef SP_ANN_PAPER_H
#define SP_ANN_PAPER_H

#include "sp_law.h"

typedef struct {
    char unused; /* C has no empty struct */
} sp_ann_paper_memory;

extern const sp_law sp_ann_paper_law;

#endif
