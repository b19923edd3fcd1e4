/* FMI 2.0 for co-simulation, around the model that model.h names. All state is in the instance. */

/* The importer's header decides how the functions are named and exported (section 2.1.1). */
#ifdef __has_include
#if !__has_include("fmi2Functions.h")
#include "fmi2_types.h"
#endif
#endif
#ifndef FMI2_TYPES_H
#include "fmi2Functions.h"
#define FMI2(name) fmi2##name
#endif

#include <math.h>
#include <string.h>

#include "model.h"

#include "instance.h"
#include "saved_state.h"

/* Far above the rounding of an importer's clock, and far below a sample. */
#define CLOCK_TOLERANCE 1e-7 /* of the time since the start, or of a second */
#define CLOCK_ROUNDING 1e-12 /* of the time itself, which may be a date */

static double clock_tolerance_s(const run_state *run, double time)
{
    return (CLOCK_TOLERANCE * fmax(time - run->start_time, 1.0)) + (CLOCK_ROUNDING * fabs(time));
}

FMI2_Export const char *FMI2(GetTypesPlatform)(void)
{
    return fmi2TypesPlatform;
}

FMI2_Export const char *FMI2(GetVersion)(void)
{
    return fmi2Version;
}

FMI2_Export fmi2Component FMI2(Instantiate)(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                                            const fmi2CallbackFunctions *importer, fmi2Boolean visible,
                                            fmi2Boolean logging)
{
    (void)resources;
    (void)visible;
    (void)logging;
    if ((name == NULL) || (importer == NULL) || (importer->logger == NULL)) {
        return NULL;
    }
    const char *refusal = NULL;

    if (type != fmi2CoSimulation) {
        refusal = "This FMU is for co-simulation only.";
    } else if ((guid == NULL) || (strcmp(guid, MODEL_GUID) != 0)) {
        refusal = "The GUID is not this binary's. Import the FMU again.";
    } else if ((importer->allocateMemory == NULL) || (importer->freeMemory == NULL)) {
        refusal = "The importer gave no functions for memory.";
    } else {
        const size_t name_size = strlen(name) + 1u;
        instance *self = importer->allocateMemory(1u, sizeof *self + name_size);

        if (self != NULL) {
            memcpy(&self->importer, importer, sizeof *importer); /* some headers make its members const */
            self->name = memcpy(&self[1], name, name_size);
            reset(self);
            return self;
        }
        refusal = "There is no memory for an instance.";
    }
    importer->logger(importer->componentEnvironment, name, fmi2Error, "logStatusError", "%s", refusal);
    return NULL;
}

FMI2_Export void FMI2(FreeInstance)(fmi2Component component)
{
    instance *self = component;

    if (self != NULL) {
        self->importer.freeMemory(self);
    }
}

/* Only failures are logged, and those always. */
FMI2_Export fmi2Status FMI2(SetDebugLogging)(fmi2Component component, fmi2Boolean logging, size_t count,
                                             const fmi2String categories[])
{
    (void)logging;
    (void)count;
    (void)categories;
    return allowed(component, ANY_PHASE, __func__) ? fmi2OK : fmi2Error;
}

/* The plant keeps the tolerance that it has in SIL. */
FMI2_Export fmi2Status FMI2(SetupExperiment)(fmi2Component component, fmi2Boolean has_tolerance, fmi2Real tolerance,
                                             fmi2Real start_time, fmi2Boolean has_stop_time, fmi2Real stop_time)
{
    instance *self = component;

    (void)has_tolerance;
    (void)tolerance;
    if (!allowed(self, INSTANTIATED, __func__)) {
        return fmi2Error;
    }
    if (!isfinite(start_time) || (has_stop_time && isnan(stop_time))) {
        return fail(self, __func__, "the start time and the stop time must be numbers.");
    }
    self->stop_time = has_stop_time ? stop_time : HUGE_VAL;
    self->run.start_time = start_time;
    self->run.time = start_time;
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(EnterInitializationMode)(fmi2Component component)
{
    instance *self = component;

    if (!allowed(self, INSTANTIATED, __func__)) {
        return fmi2Error;
    }
    self->run.phase = INITIALIZING;
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(ExitInitializationMode)(fmi2Component component)
{
    instance *self = component;

    if (!allowed(self, INITIALIZING, __func__) || !start(self)) {
        return fmi2Error;
    }
    self->run.phase = STEPPING;
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(Terminate)(fmi2Component component)
{
    instance *self = component;

    if (!allowed(self, STEPPING | ENDED, __func__)) {
        return fmi2Error;
    }
    self->run.phase = ENDED;
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(Reset)(fmi2Component component)
{
    if (component == NULL) {
        return fmi2Error;
    }
    reset(component);
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(GetReal)(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                     fmi2Real values[])
{
    instance *self = component;

    for (size_t i = 0u; i < count; i++) {
        if (!readable(self, references[i], false, __func__)) {
            return fmi2Error;
        }
        values[i] = self->run.values[references[i]];
    }
    return fmi2OK;
}

/* A word of 32 flags keeps its bits, so the top one reads as the sign. */
FMI2_Export fmi2Status FMI2(GetInteger)(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                        fmi2Integer values[])
{
    instance *self = component;

    for (size_t i = 0u; i < count; i++) {
        if (!readable(self, references[i], true, __func__)) {
            return fmi2Error;
        }
        values[i] = (fmi2Integer)(int64_t)self->run.values[references[i]];
    }
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(SetReal)(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                     const fmi2Real values[])
{
    for (size_t i = 0u; i < count; i++) {
        if (!set(component, references[i], false, values[i], __func__)) {
            return fmi2Error;
        }
    }
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(SetInteger)(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                        const fmi2Integer values[])
{
    for (size_t i = 0u; i < count; i++) {
        if (!set(component, references[i], true, values[i], __func__)) {
            return fmi2Error;
        }
    }
    return fmi2OK;
}

/* Inputs are at most linear over a step, so higher orders are left out. */
FMI2_Export fmi2Status FMI2(SetRealInputDerivatives)(fmi2Component component, const fmi2ValueReference references[],
                                                     size_t count, const fmi2Integer orders[], const fmi2Real values[])
{
    instance *self = component;

    if (!allowed(self, INSTANTIATED | INITIALIZING | STEPPING, __func__)) {
        return fmi2Error;
    }
    for (size_t i = 0u; i < count; i++) {
        if (!known(self, references[i], false, __func__)) {
            return fmi2Error;
        }
        const scalar_variable *variable = &variables[references[i]];

        if (variable->causality != CAUSALITY_INPUT) {
            return fail(self, variable->name, "only an input takes a derivative.");
        }
        if ((orders[i] < 1) || (variable->checked && !isfinite(values[i]))) {
            return fail(self, variable->name, "a derivative must be a finite number, of order 1 or more.");
        }
        if (orders[i] == 1) {
            self->run.slopes[references[i]] = values[i];
        }
    }
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(DoStep)(fmi2Component component, fmi2Real time, fmi2Real step, fmi2Boolean never_goes_back)
{
    instance *self = component;

    (void)never_goes_back;
    if (!allowed(self, STEPPING, __func__) || !accept_values(self)) {
        return fmi2Error;
    }
    run_state *run = &self->run;
    const double end = time + step;

    if (!isfinite(step) || (step < 0.0)) {
        return fail(self, __func__, "the step must be a finite time, and forward.");
    }
    if (!(fabs(time - run->time) <= clock_tolerance_s(run, run->time))) {
        return fail(self, __func__, "a step must begin where the last one ended.");
    }
    if (end > (self->stop_time + clock_tolerance_s(run, end))) {
        return FAIL(self, "%s: the step ends at %.12g s, past the stop time of %.12g s.", __func__, end,
                    self->stop_time);
    }
    double elapsed_s = end - run->start_time;
    const model_outcome outcome = model_step(&run->model, run->values, run->slopes, &elapsed_s);

    if (outcome == OUTCOME_DIVERGED) {
        return fail(self, __func__, "the plant diverged.");
    }
    if (outcome == OUTCOME_STALLED) {
        /* As in SIL: the equations do not describe an engine that has stopped. */
        run->time = fmin(run->start_time + elapsed_s, end);
        run->stalled = true;
        run->phase = ENDED;
        REPORT(self, fmi2Discard, "logStatusDiscard", "The engine stalled at %.6f s, which ends the run.", run->time);
        return fmi2Discard;
    }
    run->time = end;
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(GetRealStatus)(fmi2Component component, const fmi2StatusKind kind, fmi2Real *value)
{
    const instance *self = component;

    if ((self == NULL) || (kind != fmi2LastSuccessfulTime)) {
        return fmi2Discard;
    }
    *value = self->run.time;
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(GetBooleanStatus)(fmi2Component component, const fmi2StatusKind kind, fmi2Boolean *value)
{
    const instance *self = component;

    if ((self == NULL) || (kind != fmi2Terminated)) {
        return fmi2Discard;
    }
    *value = self->run.stalled;
    return fmi2OK;
}

/* The standard wants every function to be present, also those that modelDescription.xml does not offer. */

#define NO_SUCH_STATUS(name, type)                                                                                     \
    FMI2_Export fmi2Status name(fmi2Component component, const fmi2StatusKind kind, type *value)                       \
    {                                                                                                                  \
        (void)component, (void)kind, (void)value;                                                                      \
        return fmi2Discard;                                                                                            \
    }

#define NO_SUCH_VARIABLES(name, type)                                                                                  \
    FMI2_Export fmi2Status name(fmi2Component component, const fmi2ValueReference references[], size_t count,          \
                                type values[])                                                                         \
    {                                                                                                                  \
        (void)references, (void)values;                                                                                \
        return (count == 0u) ? fmi2OK : fail(component, __func__, "this FMU has no variable of that type.");           \
    }

NO_SUCH_STATUS(FMI2(GetStatus), fmi2Status)
NO_SUCH_STATUS(FMI2(GetIntegerStatus), fmi2Integer)
NO_SUCH_STATUS(FMI2(GetStringStatus), fmi2String)
NO_SUCH_VARIABLES(FMI2(GetBoolean), fmi2Boolean)
NO_SUCH_VARIABLES(FMI2(SetBoolean), const fmi2Boolean)
NO_SUCH_VARIABLES(FMI2(GetString), fmi2String)
NO_SUCH_VARIABLES(FMI2(SetString), const fmi2String)

FMI2_Export fmi2Status FMI2(GetDirectionalDerivative)(fmi2Component component, const fmi2ValueReference unknowns[],
                                                      size_t unknown_count, const fmi2ValueReference knowns[],
                                                      size_t known_count, const fmi2Real seed[], fmi2Real values[])
{
    (void)unknowns, (void)unknown_count, (void)knowns, (void)known_count, (void)seed, (void)values;
    return fail(component, __func__, "this FMU does not offer that.");
}

FMI2_Export fmi2Status FMI2(GetRealOutputDerivatives)(fmi2Component component, const fmi2ValueReference references[],
                                                      size_t count, const fmi2Integer orders[], fmi2Real values[])
{
    (void)references, (void)count, (void)orders, (void)values;
    return fail(component, __func__, "this FMU does not offer that.");
}

FMI2_Export fmi2Status FMI2(CancelStep)(fmi2Component component)
{
    return fail(component, __func__, "this FMU does not offer that.");
}
