/* A law inside the supervisor, with every invariant checked in every sample. */
#include "invariants.h"
#include "laws.h"
#if IS_VEHICLE
#include "vehicle_invariants.h"
#endif

typedef struct {
    quick_law law;
    any_memory memory;
    quick_supervisor supervisor;
    bool prints; /* each sample, to show how an invariant was broken */
    watch any;
#if IS_VEHICLE
    vehicle_watch vehicle;
#endif
} watched;

/* As quick_supervisor_start: it takes over, resumes or is switched on. */
static void watched_start(watched *self, const quick_measurement *measurement, const quick_command *command)
{
    quick_supervisor_start(&self->supervisor, &self->law, &self->memory, measurement, command);
    self->any = (watch){.last = self->supervisor.last};
#if IS_VEHICLE
    self->vehicle = (vehicle_watch){0};
#endif
    if (quick_measurement_in_range(measurement)) {
        self->any.demand = *measurement;
    }
}

static quick_command watched_step(watched *self, const quick_measurement *measurement)
{
#if IS_VEHICLE
    const quick_command undithered = self->supervisor.last;
#endif
    quick_command command;

    quick_supervisor_step(&self->supervisor, &self->law, &self->memory, measurement, &command);
    if (self->prints) {
        fprintf(stderr, "%g %g (%u) %g bar, %g of %g rpm, %g rpm -> mode %u (%u), target %g, ratio %g, %g cc\n",
                measurement->ratio_ref, measurement->speed_ref_kmh, measurement->by_speed, measurement->pressure_bar,
                measurement->pump_rpm, measurement->engine_demand_rpm, measurement->motor_rpm, command.mode,
                command.status, command.ratio_target, ratio_of(&command), command.pump_cc);
    }
    check_any_machine(&self->any, measurement, &command);
#if IS_VEHICLE
    check_vehicle(&self->vehicle, &self->any, &self->supervisor, &undithered, &command);
#endif
    self->any.last = command;
    return command;
}
