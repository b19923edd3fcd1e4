/* What the net sees of an operating point, and how its answer becomes a rate. */
#ifndef SP_FEATURES_H
#define SP_FEATURES_H

#include "sp_goal.h"

#define SP_FEATURES 19

/* Each is of about the same size on any machine. The first is the acceleration that the approach asks for. */
void sp_features_of(const sp_operating_point *point, float features[SP_FEATURES]);

/* Makes them those of the same machine, steady at its demand. */
void sp_features_settle(float features[SP_FEATURES]);

/* The net gives what the MPC adds to that acceleration, on a scale that is fine near zero and coarse far from it. */
float sp_features_rate(const sp_operating_point *point, const float features[SP_FEATURES], float answer);

#endif
