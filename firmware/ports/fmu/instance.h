/* An instance of the FMU: its place in FMI's calling sequence, its variables, and how it reports an error. */
#ifndef FMU_INSTANCE_H
#define FMU_INSTANCE_H

/* The states of the standard's calling sequence (section 4.2.4), as bits. */
enum { INSTANTIATED = 1, INITIALIZING = 2, STEPPING = 4, ENDED = 8, FAILED = 16, ANY_PHASE = 31 };

/* All that an importer saves and restores. */
typedef struct {
    int phase;
    bool started; /* from the values as they now are */
    bool stalled;
    double start_time;
    double time;
    double values[VARIABLES];
    double slopes[VARIABLES]; /* of the inputs, over a step */
    model_state model;
} run_state;

typedef struct {
    fmi2CallbackFunctions importer;
    char *name;
    double stop_time; /* not saved, so that a state from a short run can start a longer one */
    run_state run;
} instance;

/* The importer's logger formats as printf does. */
#define REPORT(self, status, category, ...)                                                                            \
    (self)->importer.logger((self)->importer.componentEnvironment, (self)->name, status, category, __VA_ARGS__)

/* Reports the error and ends the run. Its value is fmi2Error. */
#define FAIL(self, ...) (REPORT(self, fmi2Error, "logStatusError", __VA_ARGS__), (self)->run.phase = FAILED, fmi2Error)

static fmi2Status fail(instance *self, const char *place, const char *cause)
{
    return (self == NULL) ? fmi2Error : FAIL(self, "%s: %s", place, cause);
}

static bool allowed(instance *self, int phases, const char *function)
{
    if ((self != NULL) && ((self->run.phase & phases) != 0)) {
        return true;
    }
    (void)fail(self, function, "FMI does not allow this call in the instance's present state.");
    return false;
}

static bool known(instance *self, unsigned reference, bool is_integer, const char *function)
{
    if ((reference < VARIABLES) && (variables[reference].is_integer == is_integer)) {
        return true;
    }
    (void)fail(self, function, "no variable of this type has that value reference.");
    return false;
}

/* Moves a value that is outside its range by rounding onto the limit, and refuses one that is further out. */
static bool accept_values(instance *self)
{
    for (size_t i = 0u; i < VARIABLES; i++) {
        const scalar_variable *variable = &variables[i];
        const double value = self->run.values[i];

        if (!variable->checked) {
            continue;
        }
        if (!isfinite(value)) {
            (void)fail(self, variable->name, "it must be a finite number.");
            return false;
        }
        self->run.values[i] = fmin(fmax(value, variable->min), variable->max);
        if (fabs(value - self->run.values[i]) > variable->rounding) {
            self->run.values[i] = value;
            (void)FAIL(self, "%s: %.9g is outside its range of %g to %g.", variable->name, value, variable->min,
                       variable->max);
            return false;
        }
    }
    return true;
}

static void reset(instance *self)
{
    self->stop_time = HUGE_VAL;
    memset(&self->run, 0, sizeof self->run);
    self->run.phase = INSTANTIATED;
    for (size_t i = 0u; i < VARIABLES; i++) {
        self->run.values[i] = variables[i].start;
    }
}

/* During initialization an importer may set and get in turns, and the outputs must follow. */
static bool start(instance *self)
{
    run_state *run = &self->run;

    if (run->started) {
        return true;
    }
    if (!accept_values(self)) {
        return false;
    }
    memset(&run->model, 0, sizeof run->model);
    run->started = model_start(&run->model, run->values) == OUTCOME_DONE;
    if (!run->started) {
        (void)fail(self, "initialization", "the engine cannot run under the initial loads and displacements.");
    }
    return run->started;
}

static bool readable(instance *self, unsigned reference, bool is_integer, const char *function)
{
    if (!allowed(self, ANY_PHASE, function) || !known(self, reference, is_integer, function)) {
        return false;
    }
    if ((self->run.phase == INITIALIZING) && (variables[reference].causality == CAUSALITY_OUTPUT)) {
        return start(self);
    }
    return true;
}

static bool set(instance *self, unsigned reference, bool is_integer, double value, const char *function)
{
    if (!allowed(self, INSTANTIATED | INITIALIZING | STEPPING, function) ||
        !known(self, reference, is_integer, function)) {
        return false;
    }
    const scalar_variable *variable = &variables[reference];

    if (variable->causality == CAUSALITY_OUTPUT) {
        (void)fail(self, variable->name, "an output cannot be set.");
        return false;
    }
    if ((variable->causality == CAUSALITY_PARAMETER) && (self->run.phase == STEPPING)) {
        (void)fail(self, variable->name, "a parameter cannot be set after initialization.");
        return false;
    }
    self->run.values[reference] = value;
    if (self->run.phase != STEPPING) {
        self->run.started = false;
    }
    return true;
}

#endif
