/* A plant as a model for fmi2.c, on the very integrator and equations that SIL runs. */
#ifndef PLANT_MODEL_H
#define PLANT_MODEL_H

#include "integrator.h"
#include "plant_inputs.h"

#define SENSORS (READINGS / 2)
#define STALL_RESOLUTION_S 1e-6
#define SHORTEST_RAMP_S 1e-8 /* above the integrator's nanosecond */
#define LONGEST_SAMPLE 1.001 /* periods; a step that exceeds one by rounding is not split */

typedef struct {
    double state[STATES];
    double time;
    double step;
} model_state;

static void call(equation function, const double *first, const double *second, const double *third, double *result)
{
    const double *arguments[ARGUMENTS] = {first, second, third};
    double *results[ARGUMENTS] = {result};
    casadi_int integers[WORK];
    double reals[WORK];

    function(arguments, results, integers, reals, 0);
}

static bool run_until(model_state *model, const double *command, const double *loads, const double *slopes,
                      double end_s, double tolerance)
{
    plant_run run = {.time = model->time,
                     .step = model->step,
                     .coefficients = coefficients,
                     .starts = &model->time,
                     .values = loads,
                     .slopes = slopes,
                     .segments = 1};

    memcpy(run.state, model->state, sizeof run.state);
    advance(&run, 1, (const double (*)[COMMANDS])command, end_s - model->time, tolerance, NULL);
    memcpy(model->state, run.state, sizeof run.state);
    model->time = run.time;
    model->step = run.step;
    return run.diverged == 0;
}

/* As Sensors.read in Python, whose halves also round to even. */
static double sensed(const sensor *kind, double lagged, double noise)
{
    const double noisy = lagged + (kind->offset + noise);
    const double value = (kind->without_sign != 0.0) ? fabs(noisy) : noisy;

    if ((kind->absent != 0.0) || (fabs(lagged) < kind->lowest)) {
        return 0.0;
    }
    return (kind->resolution > 0.0) ? (rint(value / kind->resolution) * kind->resolution) : value;
}

static model_outcome publish(const model_state *model, const double *command, const double *loads, double *values)
{
    double lagged[SENSORS];

    call(plant_outputs, model->state, command, loads, &values[FIRST_OUTPUT]);
    call(plant_lagged, model->state, NULL, NULL, lagged);
    for (int i = 0; i < SENSORS; i++) {
        values[FIRST_SENSED + i] = sensed(&sensors[i], lagged[i], values[FIRST_NOISE + i]);
    }
    return (values[pump_rpm_INDEX] > STALL_RPM) ? OUTCOME_DONE : OUTCOME_STALLED;
}

/* Settles as `settle` in Python does. */
static model_outcome model_start(model_state *model, double *values)
{
    const double held[LOADS] = {0.0};
    double command[COMMANDS];
    double loads[LOADS];

    first_command(values, command, loads);
    call(plant_first_guess, command, loads, NULL, model->state);
    model->step = FIRST_STEP_S;
    if (!run_until(model, command, loads, held, SETTLING_TIME_S, SETTLING_TOLERANCE)) {
        return OUTCOME_DIVERGED;
    }
    model->time = 0.0;
    model->step = FIRST_STEP_S;
    return publish(model, command, loads, values);
}

/* Sets the slope that each load follows from now, which is none at the limit of its range. Returns `duration_s`, or less
 * if a load reaches its limit sooner. */
static double limit_ramps(double *loads, const double *given_slopes, double duration_s, double *slopes)
{
    double ramp_s = duration_s;

    for (int i = 0; i < LOADS; i++) {
        const scalar_variable *load = &variables[FIRST_LOAD + i];
        const double limit = (given_slopes[i] > 0.0) ? load->max : load->min;
        const double to_limit_s = (given_slopes[i] == 0.0) ? HUGE_VAL : ((limit - loads[i]) / given_slopes[i]);

        slopes[i] = given_slopes[i];
        if (to_limit_s < SHORTEST_RAMP_S) {
            loads[i] = limit;
            slopes[i] = 0.0;
        } else if (to_limit_s < (ramp_s - SHORTEST_RAMP_S)) {
            ramp_s = to_limit_s;
        }
    }
    return ramp_s;
}

/* Under one command and straight ramps. It leaves the loads and the outputs in `values` as they are at the end. */
static model_outcome run_for(model_state *model, double *values, const double *slopes, double duration_s)
{
    double *loads = &values[FIRST_LOAD];
    double command[COMMANDS];

    next_command(values, duration_s, command);
    if (!run_until(model, command, loads, slopes, model->time + duration_s, STEP_TOLERANCE)) {
        return OUTCOME_DIVERGED;
    }
    for (int i = 0; i < LOADS; i++) {
        const scalar_variable *load = &variables[FIRST_LOAD + i];

        loads[i] = fmin(fmax(loads[i] + (slopes[i] * duration_s), load->min), load->max);
    }
    return publish(model, command, loads, values);
}

/* As run_for, but if the engine stalls, it bisects the duration and stops at the stall. */
static model_outcome run_to_stall(model_state *model, double *values, const double *slopes, double duration_s)
{
    const model_state first_model = *model;
    double first_values[VARIABLES];
    double running_s = 0.0;
    double stalled_s = duration_s;

    memcpy(first_values, values, sizeof first_values);
    model_outcome outcome = run_for(model, values, slopes, duration_s);

    while ((outcome != OUTCOME_DONE) && ((stalled_s - running_s) > STALL_RESOLUTION_S)) {
        const double middle_s = 0.5 * (running_s + stalled_s);
        model_state trial = first_model;
        double trial_values[VARIABLES];

        memcpy(trial_values, first_values, sizeof trial_values);
        const model_outcome trial_outcome = run_for(&trial, trial_values, slopes, middle_s);

        if (trial_outcome == OUTCOME_DONE) {
            running_s = middle_s;
        } else {
            stalled_s = middle_s;
            outcome = trial_outcome;
            *model = trial;
            memcpy(values, trial_values, sizeof trial_values);
        }
    }
    return outcome;
}

/* Looks for a stall once a sample, as SIL does. After one, `*end_s` is its time. */
static model_outcome model_step(model_state *model, double *values, const double *given_slopes, double *end_s)
{
    model_outcome outcome = OUTCOME_DONE;
    bool at_end = false;

    while (!at_end && (outcome == OUTCOME_DONE)) {
        const double remaining_s = fmax(*end_s - model->time, 0.0);
        const double sample_s = (remaining_s > (LONGEST_SAMPLE * SAMPLE_PERIOD_S)) ? SAMPLE_PERIOD_S : remaining_s;
        double slopes[LOADS];
        const double duration_s = limit_ramps(&values[FIRST_LOAD], &given_slopes[FIRST_LOAD], sample_s, slopes);

        outcome = run_to_stall(model, values, slopes, duration_s);
        at_end = duration_s >= remaining_s;
    }
    *end_s = model->time;
    return outcome;
}

/* A plant's state has none. */
static void model_shift_pointers(const model_state *model, uintptr_t shift)
{
    (void)model;
    (void)shift;
}

#endif
