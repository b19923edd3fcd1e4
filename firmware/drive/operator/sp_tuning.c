#include "sp_tuning.h"

static bool at_standstill(const sp_supervisor *supervisor)
{
    const sp_machine *machine = &supervisor->machine;

    return sp_machine_at_rest(machine) && (supervisor->last.mode != SP_MODE_STOPPING) &&
           (machine->handling.preload_bar == 0.0f) &&
           (sp_abs(machine->observer.motor_rpm) <= sp_standstill_data.standing_rpm);
}

void sp_tuning_apply(const sp_tuning *tuning, sp_machine *machine, sp_pi_gains *gains)
{
    machine->handling.ramp_shares.up = tuning->acceleration_m_s2 / sp_most_tuning.acceleration_m_s2;
    machine->handling.ramp_shares.down = tuning->deceleration_m_s2 / sp_most_tuning.deceleration_m_s2;
    machine->handling.creep_rpm = tuning->creep_speed_kmh * sp_demand_data.rpm_per_kmh;
    gains->kp = tuning->pi_kp;
    gains->ki = tuning->pi_ki_per_s * SP_SAMPLE_TIME_S;
}

uint32_t sp_tuning_offer(sp_supervisor *supervisor, const sp_tuning *tuning)
{
    uint32_t result = SP_TUNING_ACCEPTED;

    if (!sp_tuning_in_range(tuning)) {
        result = SP_TUNING_OUT_OF_RANGE;
    } else if (!at_standstill(supervisor)) {
        result = SP_TUNING_NOT_AT_STANDSTILL;
    } else {
        sp_tuning_apply(tuning, &supervisor->machine, &supervisor->situation.gains);
    }
    return result;
}

#ifdef SP_SIMULATION
bool sp_tune_in_motion(sp_supervisor *supervisor, const sp_tuning *tuning)
{
    const bool in_range = sp_tuning_in_range(tuning);

    if (in_range) {
        sp_tuning_apply(tuning, &supervisor->machine, &supervisor->situation.gains);
    }
    return in_range;
}
#endif
