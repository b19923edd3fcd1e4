/* Minimises x'Px/2 + gradient'x subject to lower <= Ax <= upper, with OSQP's embedded solver. */
#ifndef SP_OSQP_H
#define SP_OSQP_H

#include <stdbool.h>
#include <stdint.h>

#include "sp_sizes.h"

/* Compressed sparse columns. */
typedef struct {
    const int *column_starts;
    const int *rows;
    const float *values;
} sp_sparse;

typedef struct {
    sp_sparse hessian; /* the upper triangle of P */
    sp_sparse constraints;
    sp_sparse factor; /* L of the KKT matrix's LDL', with the constraints ordered first */
    const float *inverse_pivots;
    float rho;
    float sigma;
    float tolerance;
    int max_iterations;
} sp_qp;

/* The last solution, from which the next solve starts. All zero is a cold start. */
typedef struct {
    float primal[SP_QP_VARIABLES];
    float dual[SP_QP_ROWS];
} sp_qp_memory;

/* `solution` is written only if the result is true. */
bool sp_qp_solve(const sp_qp *qp, const float *gradient, const float *lower, const float *upper, sp_qp_memory *memory,
                 float *solution, uint32_t *iterations);

#endif
