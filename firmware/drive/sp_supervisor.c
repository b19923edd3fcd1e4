#include "sp_supervisor.h"

#include "sp_debounce.h"

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "-ffast-math and -ffinite-math-only change the commands, and remove the laws' checks for NaN"
#endif

/* FNV-1a's, so that memory which is all zeros or all ones has no valid seal. */
#define SEAL_BASIS 2166136261u
#define SEAL_PRIME 16777619u

static const sp_supervisor_parameters *const parameters = &sp_supervisor_data;
static const sp_allocation_parameters *const allocation = &sp_allocation_data;

/* Within the range, within a step of the last value, and never NaN. */
static float limited(float wanted, float last, const sp_range *range, float step)
{
    const float value = sp_clamp(sp_clamp(wanted, last - step, last + step), range->min, range->max);

    return sp_is_number(wanted) ? value : last;
}

static void limit_pump(float told_cc, sp_command *command)
{
    command->pump_cc = limited(command->pump_cc, told_cc, &allocation->pump_cc, allocation->pump_step_cc);
}

static void limit_outputs(const sp_command *last, float told_cc, sp_command *command)
{
    limit_pump(told_cc, command);
    command->motor_cc = limited(command->motor_cc, last->motor_cc, &allocation->motor_cc, allocation->motor_step_cc);
}

static void enter(sp_command *command, uint32_t mode, uint32_t status)
{
    command->mode = mode;
    command->status = status;
}

static uint32_t seal_of(const sp_command *command)
{
    const float values[] = {command->pump_cc, command->motor_cc, command->engine_set_rpm};
    uint32_t seal = SEAL_BASIS ^ command->failed_signals;

    for (size_t i = 0u; i < (sizeof(values) / sizeof(values[0])); i++) {
        seal = (seal ^ sp_float_bits(values[i])) * SEAL_PRIME;
    }
    return seal;
}

static bool diverging(sp_supervisor *supervisor, const sp_situation *now, const float *wanted)
{
    const bool neglected = sp_machine_error_neglected(now, wanted);
    const uint32_t tolerated = parameters->diverging_weight * parameters->diverging_samples;

    return sp_count_up_and_down(&supervisor->divergence, neglected, parameters->diverging_weight, tolerated + 1u);
}

static bool all_numbers(const float *manipulated)
{
    for (int i = 0; i < SP_MANIPULATED; i++) {
        if (!sp_is_number(manipulated[i])) {
            return false;
        }
    }
    return true;
}

/* Returns SP_STATUS_OK, or why the law must give way to pi. */
static uint32_t judge(sp_supervisor *supervisor, const sp_situation *now, const sp_decision *decision)
{
    if (!all_numbers(decision->wanted)) {
        return SP_STATUS_SOLVE_FAILED;
    }
    if (diverging(supervisor, now, decision->wanted)) {
        return SP_STATUS_DIVERGING;
    }
    if (decision->status == SP_LAW_OUTSIDE_TRAINING) {
        return SP_STATUS_UNFAMILIAR_INPUTS;
    }
    return (decision->status == SP_LAW_OK) ? SP_STATUS_OK : SP_STATUS_SOLVE_FAILED;
}

static void issue(sp_supervisor *supervisor, const sp_decision *decision, sp_command *command)
{
    sp_machine_issue(&supervisor->machine, &supervisor->situation, decision->wanted, command);
    command->integral = sp_is_finite(decision->integral) ? decision->integral : 0.0f;
    command->model_index = decision->model_index;
    command->solver_iterations = decision->solver_iterations;
}

static void consult(sp_supervisor *supervisor, const sp_law *law, void *memory, sp_command *command)
{
    const sp_situation *now = &supervisor->situation;
    sp_decision decision = {.status = SP_LAW_OK};
    bool starting = !supervisor->in_the_loop;

    if (command->mode == SP_MODE_RUNNING) {
        if (starting) {
            law->start(memory, now);
            supervisor->divergence = 0u;
        }
        law->step(memory, now, &decision);
        const uint32_t status = law->falls_back ? judge(supervisor, now, &decision) : SP_STATUS_OK;

        if (status != SP_STATUS_OK) {
            enter(command, SP_MODE_FALLBACK, status);
            supervisor->at_rest_for = 0u;
            starting = true;
        }
    }
    if (command->mode == SP_MODE_FALLBACK) {
        if (starting) {
            sp_pi_law.start(&supervisor->fallback, now);
        }
        sp_pi_law.step(&supervisor->fallback, now, &decision);
    }
    issue(supervisor, &decision, command);
}

static bool in_control(const sp_command *command)
{
    return (command->mode == SP_MODE_RUNNING) || (command->mode == SP_MODE_FALLBACK);
}

/* Only a machine at rest, with the demand in neutral, is armed again: so no fault can re-arm itself into a loop. */
static void choose_mode(sp_supervisor *supervisor, uint32_t fault, sp_command *command)
{
    const bool at_rest = (fault == SP_STATUS_OK) && sp_machine_at_rest(&supervisor->machine);
    const bool ready = sp_count_while(&supervisor->at_rest_for, at_rest, parameters->arming_samples);
    const uint32_t limping = sp_machine_must_limp(&supervisor->machine);

    if (ready && ((command->mode == SP_MODE_STOPPED) || (command->mode == SP_MODE_FALLBACK))) {
        enter(command, SP_MODE_RUNNING, SP_STATUS_OK);
        supervisor->in_the_loop = false;
    }
    if (in_control(command) && (limping != SP_STATUS_OK)) {
        enter(command, SP_MODE_FALLBACK, limping);
    }
    if (in_control(command) && (fault != SP_STATUS_OK)) {
        enter(command, SP_MODE_STOPPING, fault);
    }
}

void sp_supervisor_init(sp_supervisor *supervisor)
{
    *supervisor = (sp_supervisor){.last = {.motor_cc = allocation->motor_cc.max, .enable = 1u}};
    enter(&supervisor->last, SP_MODE_STOPPED, SP_STATUS_POWERED_UP);
    sp_machine_init(&supervisor->machine, &supervisor->situation.gains);
}

bool sp_supervisor_resume(sp_supervisor *supervisor)
{
    const sp_command kept = supervisor->last;
    const bool possible = sp_within(kept.pump_cc, &allocation->pump_cc) &&
                          sp_within(kept.motor_cc, &allocation->motor_cc) &&
                          sp_engine_demand_rpm_in_range(kept.engine_set_rpm);
    const bool intact = possible && (supervisor->seal == seal_of(&kept));

    sp_supervisor_init(supervisor);
    if (intact) {
        supervisor->last.pump_cc = kept.pump_cc;
        supervisor->last.motor_cc = kept.motor_cc;
        supervisor->last.engine_set_rpm = kept.engine_set_rpm;
        supervisor->last.failed_signals = kept.failed_signals;
        supervisor->last.mode = SP_MODE_STOPPING;
        supervisor->seal = seal_of(&kept);
    }
    return intact;
}

void sp_supervisor_step(sp_supervisor *supervisor, const sp_law *law, void *memory, const sp_measurement *given,
                        sp_command *command)
{
    const sp_command *last = &supervisor->last;
    sp_machine *machine = &supervisor->machine;
    const sp_measurement whole = sp_machine_measurement(machine, given, last);
    const sp_measurement *measurement = &whole;
    bool law_has_a_say = false;

    sp_machine_wake(machine, measurement, &supervisor->last);
    *command = (sp_command){.pump_cc = last->pump_cc,
                            .motor_cc = last->motor_cc,
                            .engine_set_rpm = last->engine_set_rpm,
                            .enable = 1u,
                            .alive_count = last->alive_count + 1u};
    enter(command, last->mode, last->status);
    choose_mode(supervisor, sp_machine_check(machine, measurement, last), command);

    if (in_control(command)) {
        law_has_a_say = sp_machine_drive(machine, &supervisor->situation, command);
    }
    if (command->mode == SP_MODE_STOPPING) {
        sp_machine_stop(machine, command);
    }
    if (law_has_a_say) {
        consult(supervisor, law, memory, command);
    }
    supervisor->in_the_loop = law_has_a_say;
    const float told_cc = last->pump_cc + supervisor->dither_cc;

    limit_outputs(last, told_cc, command);
    if ((command->mode == SP_MODE_STOPPING) && (command->pump_cc == 0.0f)) {
        command->mode = SP_MODE_STOPPED;
        command->engine_set_rpm = 0.0f;
    }
    sp_machine_report(machine, measurement, command);
    supervisor->last = *command;
    supervisor->seal = seal_of(command);
    sp_machine_tell_the_valves(machine, command);
    limit_pump(told_cc, command);
    supervisor->dither_cc = command->pump_cc - last->pump_cc;
}

#ifdef SP_SIMULATION
void sp_supervisor_start(sp_supervisor *supervisor, const sp_law *law, void *memory, const sp_measurement *measurement,
                         const sp_command *command)
{
    sp_command *last = &supervisor->last;

    if (!sp_measurement_in_range(measurement)) {
        if (command->motor_cc == 0.0f) {
            sp_supervisor_init(supervisor);
        } else {
            (void)sp_supervisor_resume(supervisor);
        }
        return;
    }
    sp_supervisor_init(supervisor);
    last->pump_cc = limited(command->pump_cc, last->pump_cc, &allocation->pump_cc, allocation->pump_cc.max);
    last->motor_cc = limited(command->motor_cc, last->motor_cc, &allocation->motor_cc, allocation->motor_cc.max);
    enter(last, SP_MODE_RUNNING, SP_STATUS_OK);
    sp_measurement whole = sp_machine_measurement(&supervisor->machine, measurement, last);

    whole.pressure_bar = measurement->pressure_bar; /* With no sensor, it stands for an estimate that has settled. */
    sp_machine_take_over(&supervisor->machine, &supervisor->situation, &whole, last);
    law->start(memory, &supervisor->situation);
    supervisor->in_the_loop = true;
}
#endif
