#include "sp_gearbox.h"

#include "sp_gearbox_parameters.h"
#include "sp_monitor_numbers.h"

#define STEADY_S 0.29f /* of a standstill, and of the gear's signal: longer than a contact bounces */
#define FAILED_SWITCH 2u

void sp_gearbox_init(sp_gearbox *gearbox)
{
    *gearbox = (sp_gearbox){.gear = 1u, .seal = ~(uint32_t)1u, .told = 1u, .tuning = sp_default_tuning};
}

static bool is_a_gear(uint32_t gear)
{
    return (gear >= 1u) && (gear <= sp_gearbox_data.gears);
}

static bool is_intact(const sp_gearbox *gearbox)
{
    return is_a_gear(gearbox->gear) && (gearbox->seal == ~gearbox->gear);
}

static bool is_waiting(const sp_gearbox *gearbox)
{
    return !is_intact(gearbox) || (gearbox->told != gearbox->gear);
}

bool sp_gearbox_resume(sp_gearbox *gearbox)
{
    const bool intact = is_intact(gearbox);

    if (!intact) {
        sp_gearbox_init(gearbox);
    }
    gearbox->told_s = 0.0f;
    gearbox->standing_s = 0.0f;
    gearbox->locking = false;
    gearbox->tuning = sp_default_tuning;
    return intact;
}

uint32_t sp_gearbox_gear(const sp_gearbox *gearbox)
{
    return is_a_gear(gearbox->gear) ? gearbox->gear : 1u;
}

void sp_gearbox_tell(sp_gearbox *gearbox, uint32_t gear)
{
    gearbox->told_s = (gear == gearbox->told) ? gearbox->told_s : 0.0f;
    gearbox->told = gear;
}

/* Before the first sample nothing has been commanded, so there is nothing to wait for. */
bool sp_gearbox_shift(sp_gearbox *gearbox)
{
    const bool steady = (gearbox->told_s > STEADY_S) && (gearbox->standing_s > STEADY_S);
    const bool shifts = is_waiting(gearbox) && is_a_gear(gearbox->told) && (steady || (gearbox->stepped == 0u));

    if (shifts) {
        gearbox->gear = gearbox->told;
        gearbox->seal = ~gearbox->told;
    }
    return shifts;
}

/* A failed seat switch makes the drive function stop, park and lock, and the monitor holds it to that. */
sp_drive_inputs sp_gearbox_drive_inputs(const sp_gearbox *gearbox, const sp_drive_inputs *given)
{
    sp_drive_inputs inputs = *given;

    inputs.seat = is_waiting(gearbox) ? FAILED_SWITCH : given->seat;
    inputs.calibrate = sp_if(gearbox->gear == 1u, given->calibrate); /* In any other, 2 m are too few for it. */
    return inputs;
}

sp_measurement sp_gearbox_measurement(const sp_gearbox *gearbox, const sp_measurement *given)
{
    sp_measurement measurement = *given;

    if (is_waiting(gearbox)) {
        measurement.ratio_ref = 0.0f;
        measurement.speed_ref_kmh = 0.0f;
    }
    return measurement;
}

static bool is_turning(float motor_rpm)
{
    return sp_finite(motor_rpm) && (sp_size(motor_rpm) > sp_gearbox_data.standing_rpm);
}

/* With no reading of the speed, a pump that has been in neutral for so long has stopped the vehicle. */
static void watch(sp_gearbox *gearbox, float motor_rpm, bool neutral, sp_command *command)
{
    gearbox->standing_s = sp_lasted(gearbox->standing_s, neutral && !is_turning(motor_rpm));
    gearbox->told_s = sp_lasted(gearbox->told_s, true);
    gearbox->stepped = 1u;
    command->model_index = sp_gearbox_gear(gearbox) - 1u;
}

/* At a standstill a shift is no fault. On the move this gearbox cannot be shifted, so its switches have failed. */
void sp_gearbox_drive_report(sp_gearbox *gearbox, const sp_drive_inputs *given, sp_drive_outputs *outputs)
{
    const bool seat_failed = (outputs->failed_controls & SP_FAILED_CONTROL_SEAT) != 0u;

    watch(gearbox, given->motor_rpm, (outputs->forward_ma == 0.0f) && (outputs->reverse_ma == 0.0f), &outputs->command);
    if ((given->calibrate == 1u) && (gearbox->gear != 1u)) {
        outputs->calibration_state = SP_CALIBRATION_FAILED;
    }
    gearbox->locking = (given->seat < FAILED_SWITCH) && (is_waiting(gearbox) || (gearbox->locking && seat_failed));
    if (gearbox->locking && seat_failed) {
        outputs->failed_controls &= ~(uint32_t)SP_FAILED_CONTROL_SEAT;
        outputs->failed_controls |= sp_if(is_turning(given->motor_rpm), SP_FAILED_CONTROL_SWITCHES);
    }
}

void sp_gearbox_report(sp_gearbox *gearbox, float motor_rpm, sp_command *command)
{
    watch(gearbox, motor_rpm, command->pump_cc == 0.0f, command);
}
