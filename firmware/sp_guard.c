#include "sp_guard.h"

/* Beyond any machine, and small enough that no law overflows. */
static const sp_range conceivable = {-1.0e5f, 1.0e5f};

static bool usable(const sp_measurement *measurement)
{
    return sp_within(measurement->ratio_ref, &conceivable) && sp_within(measurement->pressure_bar, &conceivable) &&
           sp_within(measurement->pump_rpm, &conceivable) && sp_within(measurement->motor_rpm, &conceivable);
}

static sp_situation situation(const sp_guard *guard, const sp_measurement *measurement)
{
    const float pump_rpm = (measurement->pump_rpm > SP_LEAST_PUMP_RPM) ? measurement->pump_rpm : SP_LEAST_PUMP_RPM;
    const sp_situation now = {measurement, &guard->last, measurement->motor_rpm / pump_rpm};
    return now;
}

static float limited(float wanted, const sp_range *range, float instead_of_nan)
{
    const float value = sp_clamp(wanted, range->min, range->max);
    return sp_within(value, range) ? value : instead_of_nan;
}

static void start_law(sp_guard *guard, const sp_law *law, void *memory, const sp_measurement *measurement)
{
    const sp_situation now = situation(guard, measurement);
    law->start(memory, &now);
    guard->law_started = true;
}

void sp_guard_start(sp_guard *guard, const sp_law *law, void *memory, const sp_measurement *measurement,
                    const sp_command *command)
{
    const sp_limits *limits = &sp_machine_limits;

    guard->last = (sp_command){.pump_cc = limited(command->pump_cc, &limits->pump_cc, 0.0f),
                               .motor_cc = limited(command->motor_cc, &limits->motor_cc, limits->motor_cc.max)};
    guard->law_started = false;
    if (usable(measurement)) {
        start_law(guard, law, memory, measurement);
    }
}

void sp_guard_step(sp_guard *guard, const sp_law *law, void *memory, const sp_measurement *measurement,
                   sp_command *command)
{
    *command = (sp_command){.pump_cc = guard->last.pump_cc, .motor_cc = guard->last.motor_cc};
    if (!usable(measurement)) {
        command->status = SP_STATUS_BAD_INPUT;
        return;
    }
    if (!guard->law_started) {
        start_law(guard, law, memory, measurement);
    }
    const sp_situation now = situation(guard, measurement);
    law->step(memory, &now, command);
    command->pump_cc = limited(command->pump_cc, &sp_machine_limits.pump_cc, guard->last.pump_cc);
    command->motor_cc = limited(command->motor_cc, &sp_machine_limits.motor_cc, guard->last.motor_cc);
    guard->last = *command;
}
