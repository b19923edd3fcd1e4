/* On the paper's rig, a law moves both displacements freely. */
#include "sp_allocation.h"

enum { PUMP, MOTOR };

void sp_allocation_manipulated(const sp_command *command, float *manipulated)
{
    manipulated[PUMP] = command->pump_cc;
    manipulated[MOTOR] = command->motor_cc;
}

void sp_allocation_displacements(const float *manipulated, sp_command *command)
{
    command->pump_cc = manipulated[PUMP];
    command->motor_cc = manipulated[MOTOR];
}

float sp_allocation_displacement_ratio(const float *manipulated)
{
    return manipulated[PUMP] / manipulated[MOTOR];
}

float sp_allocation_anti_windup(const float *wanted, const sp_situation *now, float error)
{
    const float *per_fade = sp_allocation_data.per_fade;
    const float pump_cc = sp_clamp(wanted[PUMP], now->low[PUMP], now->high[PUMP]);
    float room = (pump_cc - now->low[PUMP]) * per_fade[PUMP];

    if (error > 0.0f) {
        /* The ratio rises as the pump grows, and as the motor shrinks. */
        const float motor_cc = sp_clamp(wanted[MOTOR], now->low[MOTOR], now->high[MOTOR]);

        room = ((now->high[PUMP] - pump_cc) * per_fade[PUMP]) + ((motor_cc - now->low[MOTOR]) * per_fade[MOTOR]);
    }
    return sp_min(room, 1.0f);
}
