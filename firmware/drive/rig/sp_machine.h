/* What the supervisor asks of the paper's rig. It has no demand to convert, no limits but its ranges, and no limp-home.
 * firmware/drive/vehicle/sp_machine.h says what each function is for. */
#ifndef SP_MACHINE_H
#define SP_MACHINE_H

#include "sp_allocation.h"
#include "sp_debounce.h"
#include "sp_pi_parameters.h"

/* Starts as all zero. */
typedef struct {
    sp_measurement screened;
    sp_heartbeat sensors;
    sp_heartbeat link;
    uint32_t overpressure_count;
} sp_machine;

static inline void sp_machine_init(const sp_machine *machine, sp_pi_gains *gains)
{
    (void)machine;
    gains->kp = sp_pi_data.kp;
    gains->ki = sp_pi_data.ki;
}

static inline void sp_machine_describe(const sp_machine *machine, sp_situation *now, const sp_command *last)
{
    now->measurement = &machine->screened;
    now->reference = machine->screened.ratio_ref;
    now->ratio = machine->screened.motor_rpm / sp_max(machine->screened.pump_rpm, SP_LEAST_PUMP_RPM);
    sp_allocation_manipulated(last, now->last);
    for (int i = 0; i < SP_MANIPULATED; i++) {
        now->low[i] = sp_allocation_data.ranges[i].min;
        now->high[i] = sp_allocation_data.ranges[i].max;
    }
}

static inline void sp_machine_take_over(sp_machine *machine, sp_situation *now, const sp_measurement *measurement,
                                        const sp_command *last)
{
    machine->screened = *measurement;
    sp_machine_describe(machine, now, last);
}

static inline void sp_machine_wake(const sp_machine *machine, const sp_measurement *measurement, const sp_command *last)
{
    (void)machine;
    (void)measurement;
    (void)last;
}

static inline uint32_t sp_machine_check(sp_machine *machine, const sp_measurement *measurement, const sp_command *last)
{
    const sp_checks_parameters *checks = &sp_checks_data;
    const bool stale = sp_heartbeat_lost(&machine->sensors, measurement->sensor_count, checks->debounce_samples);
    const bool silent = sp_heartbeat_lost(&machine->link, measurement->demand_count, checks->debounce_samples);
    const bool bad_pressure = sp_is_number(measurement->pressure_bar) &&
                              (sp_abs(measurement->pressure_bar) > checks->overpressure_bar);
    const bool overpressure = sp_count_up_and_down(&machine->overpressure_count, bad_pressure,
                                                   checks->bad_sample_weight,
                                                   checks->debounce_samples * checks->bad_sample_weight);
    const float pressure_bar = bad_pressure ? machine->screened.pressure_bar : measurement->pressure_bar;

    (void)last;
    if (!sp_measurement_in_range(measurement)) {
        return SP_STATUS_OUT_OF_RANGE;
    }
    machine->screened = *measurement;
    machine->screened.pressure_bar = pressure_bar;
    if (stale) {
        return SP_STATUS_STALE_SENSORS;
    }
    if (silent) {
        return SP_STATUS_LINK_LOST;
    }
    if (measurement->pump_rpm < checks->stalled_rpm) {
        return SP_STATUS_ENGINE_STALLED;
    }
    return overpressure ? SP_STATUS_OVERPRESSURE : SP_STATUS_OK;
}

static inline uint32_t sp_machine_must_limp(const sp_machine *machine)
{
    (void)machine;
    return SP_STATUS_OK;
}

static inline bool sp_machine_at_rest(const sp_machine *machine)
{
    return sp_abs(machine->screened.ratio_ref) < SP_NEUTRAL_RATIO;
}

static inline bool sp_machine_drive(const sp_machine *machine, sp_situation *now, sp_command *command)
{
    sp_machine_describe(machine, now, command);
    command->ratio_target = now->reference;
    return true;
}

/* A large error counts only while the output is not saturated. */
static inline bool sp_machine_error_neglected(const sp_situation *now, const float *wanted)
{
    const float error = now->reference - now->ratio;

    return (sp_abs(error) > sp_supervisor_data.diverging_error) &&
           !(sp_allocation_anti_windup(now->last, now, error) < 1.0f) &&
           !(sp_allocation_anti_windup(wanted, now, error) < 1.0f);
}

static inline void sp_machine_issue(const sp_machine *machine, const sp_situation *now, const float *wanted,
                                    sp_command *command)
{
    float bounded[SP_MANIPULATED];

    (void)machine;
    for (int i = 0; i < SP_MANIPULATED; i++) {
        bounded[i] = sp_clamp(sp_is_number(wanted[i]) ? wanted[i] : now->last[i], now->low[i], now->high[i]);
    }
    sp_allocation_displacements(bounded, command);
}

/* The supervisor then holds the command to the ranges. */
static inline void sp_machine_stop(const sp_machine *machine, sp_command *command)
{
    (void)machine;
    command->pump_cc -= sp_stop_data.step_share * sp_allocation_data.pump_cc.max;
    command->motor_cc += sp_stop_data.step_share * sp_allocation_data.motor_cc.max;
}

static inline void sp_machine_report(const sp_machine *machine, const sp_measurement *measurement,
                                     const sp_command *command)
{
    (void)machine;
    (void)measurement;
    (void)command;
}

/* The rig has all of its sensors, and a motor that follows its command. */
static inline sp_measurement sp_machine_measurement(const sp_machine *machine, const sp_measurement *given,
                                                    const sp_command *last)
{
    (void)machine;
    (void)last;
    return *given;
}

static inline void sp_machine_tell_the_valves(const sp_machine *machine, const sp_command *command)
{
    (void)machine;
    (void)command;
}

#endif
