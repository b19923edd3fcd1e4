#include "sp_tuning.h"

static bool at_standstill(const sp_supervisor *supervisor)
{
    const sp_machine *machine = &supervisor->machine;

    return sp_machine_at_rest(machine) && (supervisor->last.mode != SP_MODE_STOPPING) &&
           (sp_abs(machine->observer.speed) <= sp_standstill_data.standing_speed);
}

void sp_tuning_apply(const sp_tuning *tuning, sp_machine *machine, sp_pi_gains *gains)
{
    const float per_m_s = 3.6f * sp_demand_data.rpm_per_kmh / sp_model_data.unit_speed_rpm;
    sp_handling *handling = &machine->handling;

    handling->driving_off = per_m_s * tuning->acceleration_m_s2;
    handling->slowing = per_m_s * tuning->deceleration_m_s2;
    handling->reversing = per_m_s * tuning->reversing_m_s2;
    handling->inching = per_m_s * tuning->inching_m_s2;
    handling->lugging = 0.01f * tuning->engine_lug_pct;
    handling->pressure_limit = tuning->pressure_limit_bar / sp_model_data.relief_bar;
    handling->creep = per_m_s * tuning->creep_speed_kmh / 3.6f;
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
