#include "sp_interval_qp.h"

#define VARIABLES ((uint32_t)SP_QP_VARIABLES)
#define ROWS ((uint32_t)SP_QP_ROWS)
#define LINE_SEARCH_STEPS 3u
#define SHORTEST_STEP 0.01f

static float dot(const float *one, const float *other)
{
    float sum = 0.0f;

    for (uint32_t i = 0u; i < VARIABLES; i++) {
        sum += one[i] * other[i];
    }
    return sum;
}

static float excess(const sp_qp_row *row, float value)
{
    return value - sp_clamp(value, row->allowed.min, row->allowed.max);
}

static bool counts(const sp_qp_row *row, float value)
{
    return (value <= row->allowed.min) || (value >= row->allowed.max);
}

/* `system` is positive definite, so it needs no pivoting. `step` arrives as the right side. */
static void eliminate(float system[SP_QP_VARIABLES][SP_QP_VARIABLES], float *step)
{
    for (uint32_t pivot = 0u; pivot < VARIABLES; pivot++) {
        const float per_pivot = 1.0f / system[pivot][pivot];

        step[pivot] *= per_pivot;
        for (uint32_t j = 0u; j < VARIABLES; j++) {
            system[pivot][j] *= per_pivot;
        }
        for (uint32_t i = 0u; i < VARIABLES; i++) {
            const float factor = (i == pivot) ? 0.0f : system[i][pivot];

            step[i] -= factor * step[pivot];
            for (uint32_t j = 0u; j < VARIABLES; j++) {
                system[i][j] -= factor * system[pivot][j];
            }
        }
    }
}

static void newton_step(const sp_qp_row *rows, const float *values, float *step)
{
    float hessian[SP_QP_VARIABLES][SP_QP_VARIABLES] = {{0.0f}};
    float descent[SP_QP_VARIABLES] = {0.0f};

    for (uint32_t k = 0u; k < ROWS; k++) {
        if (counts(&rows[k], values[k])) {
            const float outside = excess(&rows[k], values[k]);

            for (uint32_t i = 0u; i < VARIABLES; i++) {
                descent[i] -= outside * rows[k].row[i];
                for (uint32_t j = 0u; j <= i; j++) {
                    hessian[i][j] += rows[k].row[i] * rows[k].row[j];
                }
            }
        }
    }
    for (uint32_t i = 1u; i < VARIABLES; i++) { /* It is symmetric. */
        for (uint32_t j = 0u; j < i; j++) {
            hessian[j][i] = hessian[i][j];
        }
    }
    eliminate(hessian, descent);
    (void)memcpy(step, descent, sizeof(descent));
}

/* Newton's method again, on the cost along the step. */
static float best_length(const sp_qp_row *rows, const float *values, const float *changes)
{
    float length = 1.0f;

    for (uint32_t turn = 0u; turn < LINE_SEARCH_STEPS; turn++) {
        float slope = 0.0f;
        float curvature = 0.0f;

        for (uint32_t k = 0u; k < ROWS; k++) {
            const float value = values[k] + (length * changes[k]);

            slope += changes[k] * excess(&rows[k], value);
            curvature += counts(&rows[k], value) ? (changes[k] * changes[k]) : 0.0f;
        }
        length = (curvature > 0.0f) ? sp_clamp(length - (slope / curvature), SHORTEST_STEP, 1.0f) : length;
    }
    return length;
}

static bool changes_side(const sp_qp_row *row, float before, float after)
{
    const sp_range *allowed = &row->allowed;

    return (allowed->min < allowed->max) && (((before <= allowed->min) != (after <= allowed->min)) ||
                                             ((before >= allowed->max) != (after >= allowed->max)));
}

uint32_t sp_interval_qp_solve(const sp_qp_row rows[SP_QP_ROWS], uint32_t max_iterations, float x[SP_QP_VARIABLES])
{
    float values[SP_QP_ROWS] = {0.0f};
    uint32_t iterations = 0u;
    bool exact = false;

    (void)memset(x, 0, VARIABLES * sizeof(float));
    while (!exact && (iterations < max_iterations)) {
        float step[SP_QP_VARIABLES];
        float changes[SP_QP_ROWS];

        newton_step(rows, values, step);
        exact = true;
        for (uint32_t k = 0u; k < ROWS; k++) {
            changes[k] = dot(rows[k].row, step);
            exact = exact && !changes_side(&rows[k], values[k], values[k] + changes[k]);
        }
        const float length = exact ? 1.0f : best_length(rows, values, changes);

        for (uint32_t i = 0u; i < VARIABLES; i++) {
            x[i] += length * step[i];
        }
        for (uint32_t k = 0u; k < ROWS; k++) {
            values[k] += length * changes[k];
        }
        iterations++;
    }
    return iterations;
}
