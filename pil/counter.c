/* A block hook for unicorn that counts the instructions in each call of one function, its callees included.
 * It also estimates their cycles on a Cortex-A8. It is in C because a run has tens of millions of blocks. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "a8_cycles.h"

#define THUMB_STATE 0x20u

typedef struct {
    uint32_t instructions;
    uint32_t scalar_float;
    uint32_t cycles;
} tally;

typedef struct {
    uint32_t size;
    tally counts;
} known_block;

/* Mirrors Counter in emulator.py. */
typedef struct {
    int (*read_register)(void *engine, int which, void *value);
    void (*report)(const tally *counts); /* after each call */
    const uint8_t *memory;               /* the guest's, from address 0 */
    known_block *blocks;                 /* one for each even address in the program */
    int link_register;
    int status_register;
    uint32_t entry;
    uint32_t return_address; /* 0 outside the function */
    tally counts;
} counter;

static tally count_block(const uint8_t *code, uint32_t size, bool thumb)
{
    tally counts = {0, 0, 0};

    for (uint32_t at = 0; at < size; counts.instructions++) {
        uint32_t word;

        memcpy(&word, &code[at], sizeof word);
        word = thumb ? ((word << 16) | (word >> 16)) : word;
        counts.scalar_float += is_scalar_float(word);
        counts.cycles += a8_cycles(word, thumb);
        at += (thumb && (word < 0xE8000000u)) ? 2u : 4u;
    }
    return counts;
}

void on_block(void *engine, uint64_t address, uint32_t size, counter *self)
{
    if (address == self->return_address) {
        self->return_address = 0;
        self->report(&self->counts);
    }
    if ((address == self->entry) && (self->return_address == 0u)) {
        self->read_register(engine, self->link_register, &self->return_address);
        self->return_address &= ~1u;
        self->counts = (tally){0, 0, 0};
    }
    if (self->return_address != 0u) {
        known_block *block = &self->blocks[address / 2u];

        if (block->size != size) {
            uint32_t status = 0;
            self->read_register(engine, self->status_register, &status);
            *block = (known_block){size, count_block(&self->memory[address], size, (status & THUMB_STATE) != 0u)};
        }
        self->counts.instructions += block->counts.instructions;
        self->counts.scalar_float += block->counts.scalar_float;
        self->counts.cycles += block->counts.cycles;
    }
}
