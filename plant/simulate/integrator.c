/* Step-size control around the Rosenbrock step that compiled.py derives from a plant's equations. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "equations.h"

#define COLUMNS (STATES + COMMANDS)
#define ARGUMENTS 7 /* the most inputs or outputs of an equation */
#define SAME_INSTANT_S 1e-9
#define SMALLEST_STEP_S 1e-10
#define MOST_ATTEMPTS 200000 /* for one segment of the loads */

/* Mirrors the record in compiled.py. */
typedef struct {
    double state[STATES];
    double readings[READINGS]; /* true, and then lagged */
    double added_loads[LOADS]; /* on top of the table's: those that the closed loop works */
    double peak_pressure;
    double time;
    double step;
    const double *coefficients;
    const double *starts; /* the loads are linear from each start to the next */
    const double *values;
    const double *slopes;
    int64_t segments;
    int64_t segment;
    int64_t attempts;
    int64_t diverged;
} plant_run;

static double load_now(const plant_run *run, int load)
{
    const int64_t place = (run->segment * LOADS) + load;

    return run->values[place] + (run->slopes[place] * (run->time - run->starts[run->segment])) + run->added_loads[load];
}

/* The error estimate is of fourth order in the step. NaN takes the first branch. */
static double step_growth(double error)
{
    if (!(error < 400.0)) {
        return 0.2;
    }
    return (error < 1e-3) ? 5.0 : (0.9 / sqrt(sqrt(error)));
}

/* Returns its end, rounded to the nanosecond so that a long run does not drift from its scenario's breakpoints. */
static double begin_interval(plant_run *run, double duration)
{
    run->peak_pressure = 0.0;
    run->attempts = 0;
    return round((run->time + duration) * 1e9) / 1e9;
}

typedef struct {
    double length;
    bool cut_short; /* by the end of the interval, or of the loads' segment */
} planned_step;

/* False once the run is at `end`, or has diverged. */
static bool plan_step(plant_run *run, double end, planned_step *step)
{
    for (;;) {
        const bool changes = ((run->segment + 1) < run->segments) && (run->starts[run->segment + 1] <= end);
        const double stop = changes ? run->starts[run->segment + 1] : end;

        if (run->time < (stop - SAME_INSTANT_S)) {
            step->cut_short = (1.05 * run->step) >= (stop - run->time);
            step->length = step->cut_short ? (stop - run->time) : run->step;
            run->diverged = (run->step < SMALLEST_STEP_S) || (run->attempts == MOST_ATTEMPTS);
            run->attempts++;
            return !run->diverged;
        }
        run->time = stop;
        if (!changes) {
            return false;
        }
        run->segment++;
        run->attempts = 0;
    }
}

/* Also sizes the next step. `error` is in tolerances. */
static bool is_accepted(plant_run *run, planned_step step, double error)
{
    const double proposal = step.length * step_growth(error);
    const bool accepted = error <= 1.0;

    /* A step that was cut short says little about how long the next may be. */
    run->step = (accepted && step.cut_short && (run->step > proposal)) ? run->step : proposal;
    return accepted;
}

/* Once the run has the state and the readings at the step's end. */
static void end_step(plant_run *run, planned_step step)
{
    const double pressure = fabs(run->readings[PRESSURE]);

    run->peak_pressure = (pressure > run->peak_pressure) ? pressure : run->peak_pressure;
    run->time += step.length;
}

#ifndef LANES /* lanes.c takes its own steps */
typedef int (*equation)(const double **, double **, casadi_int *, double *, int);

static void evaluate(equation function, const plant_run *run, const double *state, const double *command, double step,
                     const double *more, double **results)
{
    double loads[LOADS];
    casadi_int integers[WORK];
    double reals[WORK];

    for (int i = 0; i < LOADS; i++) {
        loads[i] = load_now(run, i);
    }
    const double *slopes = &run->slopes[run->segment * LOADS];
    const double *arguments[ARGUMENTS] = {state, command, loads, slopes, run->coefficients, &step, more};
    function(arguments, results, integers, reals, 0);
}

#if SENSITIVITIES
/* Over one more step, for the derivative of the state by the first state and the command. */
static void chain(const plant_run *run, const double *after, const double *command, double step,
                  double total[STATES][COLUMNS])
{
    double midpoint[STATES];
    double before[STATES][COLUMNS];
    double *results[ARGUMENTS] = {&total[0][0]};

    for (int i = 0; i < STATES; i++) {
        midpoint[i] = 0.5 * (run->state[i] + after[i]);
    }
    memcpy(before, total, sizeof before);
    evaluate(sensitivity_step, run, midpoint, command, step, &before[0][0], results);
}
#endif

static void advance_one(plant_run *run, const double *command, double duration, double tolerance,
                        double (*sensitivity)[COLUMNS])
{
    const double end = begin_interval(run, duration);
    planned_step step;

    while (plan_step(run, end, &step)) {
        double state[STATES] = {0};
        double readings[READINGS] = {0};
        double error = 0.0;
        double *results[ARGUMENTS] = {state, readings, &error};

        evaluate(rosenbrock_step, run, run->state, command, step.length, NULL, results);
        if (is_accepted(run, step, error / tolerance)) {
#if SENSITIVITIES
            chain(run, state, command, step.length, sensitivity);
#else
            (void)sensitivity;
#endif
            memcpy(run->state, state, sizeof state);
            memcpy(run->readings, readings, sizeof readings);
            end_step(run, step);
        }
    }
}

/* Holds each run's command for `duration`. Each sensitivity must start as [identity, zero]. */
void advance(plant_run *runs, int64_t count, const double (*commands)[COMMANDS], double duration, double tolerance,
             double (*sensitivities)[STATES][COLUMNS])
{
    for (int64_t i = 0; i < count; i++) {
        if (!runs[i].diverged) {
            advance_one(&runs[i], commands[i], duration, tolerance, SENSITIVITIES ? sensitivities[i] : NULL);
        }
    }
}
#endif
