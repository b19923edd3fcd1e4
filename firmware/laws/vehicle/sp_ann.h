/* The MPC, distilled into a tanh net. A slow integral takes out the offset that its approximation leaves. */
#ifndef SP_ANN_H
#define SP_ANN_H

#include "sp_law.h"

typedef struct {
    float integral; /* a speed, positive forward, that is added to the wanted one */
} sp_ann_memory;

extern const sp_law sp_ann_law;

#endif
