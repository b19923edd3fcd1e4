/* Counters that tell a glitch from a fault. They stop at their limits, and so never wrap. */
#ifndef SP_DEBOUNCE_H
#define SP_DEBOUNCE_H

#include <stdbool.h>
#include <stdint.h>

/* Whether a condition has held for `enough` samples in a row. */
static inline bool sp_count_while(uint32_t *samples, bool condition, uint32_t enough)
{
    if (*samples < enough) {
        (*samples)++;
    }
    if (!condition) {
        *samples = 0u;
    }
    return *samples == enough;
}

/* Up by `weight` for a bad sample and down by 1 for a good one, so that a fault which comes and goes adds up.
 * Returns whether the count is at `limit`. */
static inline bool sp_count_up_and_down(uint32_t *count, bool bad, uint32_t weight, uint32_t limit)
{
    if (bad) {
        const uint32_t raised = *count + weight;

        *count = (raised < limit) ? raised : limit;
    } else {
        if (*count > 0u) {
            (*count)--;
        }
    }
    return *count == limit;
}

/* A sender may be slower than this controller, so one new message is enough to start the wait again. */
typedef struct {
    uint32_t count;
    uint32_t unchanged_for;
} sp_heartbeat;

static inline bool sp_heartbeat_lost(sp_heartbeat *heartbeat, uint32_t count, uint32_t enough)
{
    const bool unchanged = heartbeat->count == count;

    heartbeat->count = count;
    return sp_count_while(&heartbeat->unchanged_for, unchanged, enough);
}

#endif
