/* The laws that tests put inside the supervisor: the project's own, and hostile ones. LAWS in programs.py names them. */
#include <math.h>
#include <string.h>

#include "quick_controllers.h"

typedef union {
    quick_pi_memory pi;
    quick_ann_memory ann;
    quick_mpc_memory mpc;
    uint32_t bits;
} any_memory;

static float demand(const quick_situation *now)
{
#if IS_VEHICLE
    return now->point.wanted_speed;
#else
    return now->reference;
#endif
}

static void start_hostile(void *memory, const quick_situation *now)
{
    const float seed = demand(now);

    memcpy(memory, &seed, sizeof(uint32_t));
}

static void want(quick_decision *decision, float value)
{
    for (int i = 0; i < QUICK_MANIPULATED; i++) {
        decision->wanted[i] = value;
    }
}

static void stuck(void *memory, const quick_situation *now, quick_decision *decision)
{
    (void)memory;
#if IS_VEHICLE
    (void)now;
    want(decision, 0.0f);
#else
    memcpy(decision->wanted, now->last, sizeof now->last);
#endif
}

static void not_a_number(void *memory, const quick_situation *now, quick_decision *decision)
{
    stuck(memory, now, decision);
    decision->wanted[QUICK_MANIPULATED - 1] = NAN;
}

/* As an MPC whose solver gives up. What it asks for must not be issued. */
static void failing(void *memory, const quick_situation *now, quick_decision *decision)
{
    stuck(memory, now, decision);
    decision->wanted[0] = -1.0f;
    decision->status = QUICK_LAW_FAILED;
}

static void lost(void *memory, const quick_situation *now, quick_decision *decision)
{
    stuck(memory, now, decision);
    decision->status = QUICK_LAW_OUTSIDE_TRAINING;
}

static void flat_out(void *memory, const quick_situation *now, quick_decision *decision)
{
    (void)memory;
    want(decision, copysignf(INFINITY, demand(now)));
    decision->integral = INFINITY;
}

static void contrary(void *memory, const quick_situation *now, quick_decision *decision)
{
    (void)memory;
    want(decision, copysignf(INFINITY, -demand(now)));
}

static void any_bits(void *memory, const quick_situation *now, quick_decision *decision)
{
    uint32_t *bits = memory;

    (void)now;
    for (size_t at = 0; at < sizeof *decision; at += sizeof *bits) {
        *bits = (1664525u * *bits) + 1013904223u; /* the generator of Numerical Recipes */
        memcpy((uint8_t *)decision + at, bits, sizeof *bits);
    }
}

enum { LAWS = 12 };

/* Those that do not fall back stay in the loop, whatever they say. */
static quick_law law_number(unsigned number)
{
    const quick_law laws[LAWS] = {quick_pi_law,
                                  quick_ann_law,
                                  quick_mpc_law,
                                  {start_hostile, stuck, true},
                                  {start_hostile, not_a_number, true},
                                  {start_hostile, failing, true},
                                  {start_hostile, lost, true},
                                  {start_hostile, stuck, false},
                                  {start_hostile, not_a_number, false},
                                  {start_hostile, flat_out, false},
                                  {start_hostile, contrary, false},
                                  {start_hostile, any_bits, false}};

    return laws[number % LAWS];
}
