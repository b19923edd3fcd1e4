/* One replay among those that lanes.c integrates: at each sample, it keeps the readings and gives the next command. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "sizes.h"

/* Mirrors the record in batch.py. */
typedef struct {
    double command[COMMANDS];
    const double (*commands)[COMMANDS];
    const double *readings;
    double (*kept)[READINGS];
    const int64_t *diverged;
    int64_t sample;
    int64_t intervals;
} replay;

bool on_sample(replay *run)
{
    if (*run->diverged != 0) {
        return false;
    }
    if (run->sample > 0) {
        memcpy(run->kept[run->sample], run->readings, sizeof run->kept[0]);
    }
    if (run->sample == run->intervals) {
        return false;
    }
    memcpy(run->command, run->commands[run->sample], sizeof run->command);
    run->sample++;
    return true;
}
