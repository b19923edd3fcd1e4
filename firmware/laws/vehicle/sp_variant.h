/* Where the laws differ on a vehicle: they give changes of the displacement ratio, so that rate limits are bounds. */
#ifndef SP_VARIANT_H
#define SP_VARIANT_H

#include "sp_law.h"
#include "sp_motion.h"

/* What the net's outputs and the QP's variables are added to. `followed` is the last command, moved along with the
 * reference. */
static inline float sp_variant_origin(float followed)
{
    return followed;
}

/* The net's last features: the least and the greatest change that it may make. */
static inline void sp_variant_bound_features(const sp_situation *now, const float *followed, float *features)
{
    features[0] = now->low[SP_RATIO] - followed[SP_RATIO];
    features[1] = now->high[SP_RATIO] - followed[SP_RATIO];
}

/* On the planned moves after the first. A forced change is forced only once. */
static inline sp_range sp_variant_later_bounds(sp_range first)
{
    return (sp_range){.min = sp_min(first.min, 0.0f), .max = sp_max(first.max, 0.0f)};
}

/* The scaled variable that supplies the needed ratio. */
static inline void sp_variant_steady(const float *gains, float needed, float pump_knee, float *steady)
{
    (void)pump_knee;
    steady[SP_RATIO] = sp_clamp(needed / gains[SP_RATIO], -1.0f, 1.0f);
}

#endif
