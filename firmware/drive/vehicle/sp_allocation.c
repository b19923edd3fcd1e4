#include "sp_allocation.h"

static const sp_allocation_parameters *const allocation = &sp_allocation_data;

float sp_allocation_ratio(const sp_command *command)
{
    const float deadband_cc = allocation->deadband * allocation->pump_cc.max;
    const float live_share = 1.0f - allocation->deadband;
    const float bridged_cc = deadband_cc + (allocation->bridge * live_share * allocation->pump_cc.max);
    const float ignored_cc = deadband_cc * sp_clamp(command->pump_cc / bridged_cc, -1.0f, 1.0f);

    return (command->pump_cc - ignored_cc) / (live_share * command->motor_cc);
}

/* While the motor cannot keep up with its schedule, the pump makes up for it. */
void sp_allocation_displacements(const sp_shift *shift, float ratio, sp_command *command)
{
    const float largest_cc = allocation->pump_cc.max;
    const float scheduled_cc = sp_shift_wanted_cc(shift, ratio);
    const float motor_cc = sp_clamp(scheduled_cc, command->motor_cc - allocation->motor_step_cc,
                                    command->motor_cc + allocation->motor_step_cc);
    const float stroke = sp_clamp(ratio * motor_cc / largest_cc, -1.0f, 1.0f);
    const float added = allocation->deadband * sp_clamp(stroke / allocation->bridge, -1.0f, 1.0f);

    command->motor_cc = motor_cc;
    command->pump_cc = largest_cc * ((stroke * (1.0f - allocation->deadband)) + added);
}
