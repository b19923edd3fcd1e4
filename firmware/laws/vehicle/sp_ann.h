/* The MPC, distilled into a tanh net. */
#ifndef SP_ANN_H
#define SP_ANN_H

#include "sp_law.h"

typedef struct {
    char unused; /* C has no empty struct */
} sp_ann_memory;

extern const sp_law sp_ann_law;

#endif
