/* A QP with soft constraints, as least squares to intervals:
 *
 *   minimise the sum over the rows of distance(row . x, [min, max]) squared
 *
 * A row whose interval is a point is an ordinary term of the cost. Those rows must determine x.
 */
#ifndef SP_INTERVAL_QP_H
#define SP_INTERVAL_QP_H

#include "sp_interval_qp_sizes.h"
#include "sp_scalar.h"

typedef struct {
    float row[SP_QP_VARIABLES];
    sp_range allowed;
} sp_qp_row;

/* Newton's method on the rows that are outside their intervals, with a line search. It ends at the exact optimum once a
 * step changes no row's side. Returns the iterations; at `max_iterations`, `x` is the best so far. */
uint32_t sp_interval_qp_solve(const sp_qp_row rows[SP_QP_ROWS], uint32_t max_iterations, float x[SP_QP_VARIABLES]);

#endif
