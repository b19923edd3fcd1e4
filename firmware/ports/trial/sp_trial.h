/* A law for design trials, on the host only: pi, the MPC or a net, with numbers that are set for each run. So a design
 * is tried behind the real observers, limits and monitor, and nothing is compiled again. */
#ifndef SP_TRIAL_H
#define SP_TRIAL_H

#include "sp_features.h"
#include "sp_mpc.h"
#include "sp_pi.h"

#define SP_TRIAL_PI 0u
#define SP_TRIAL_MPC 1u
#define SP_TRIAL_NET 2u
#define SP_TRIAL_MOST_UNITS 256u

typedef struct {
    const float *net;       /* layer by layer: the matrix, a column for each input, and then the biases */
    const uint32_t *widths; /* of its layers, and then a 0 */
    const float *dither;    /* for each sample: a share of the limit on acceleration, added to the law's; or NULL */
    float *lessons;         /* for each sample: the features, and the MPC's acceleration in that unit; or NULL */
    uint32_t law;
    uint32_t samples; /* in which the law has had a say */
    sp_pi_gains gains;
    sp_pi_parameters pi;
    sp_mpc_parameters mpc;
} sp_trial_settings;

typedef struct {
    sp_trial_settings settings;
    sp_pi_memory pi;
} sp_trial_memory;

extern const sp_law sp_trial_law;

#endif
