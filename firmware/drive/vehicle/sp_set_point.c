#include "sp_set_point.h"

#include "sp_demand.h"

#define ENOUGH_SHARE 1.15f /* of the engine's speed at which the present ratio gives the demand */
#define BUSY_SHARE 0.65f   /* of the available torque: an engine that gives this much would soon labour if it slowed */

static const sp_model_parameters *const model = &sp_model_data;
static const sp_demand_parameters *const parameters = &sp_demand_data;

void sp_set_point_start(sp_set_point *set_point, const sp_measurement *screened, const sp_observer *observer)
{
    sp_eco_start(&set_point->eco, screened);
    set_point->issued_rpm = observer->engine.set_point * model->rated_rpm;
}

/* A raised set-point dwells, and a busy engine keeps its own, or eco mode would hunt. After a failure the set-point is
 * handed back without a surge. `last_rpm` and the result are 0 for the lever's. */
static float eco_rpm(sp_set_point *set_point, const sp_set_point_situation *now, float last_rpm)
{
    const sp_observer *observer = now->observer;
    const bool labouring = observer->pump_torque > (parameters->labouring_share * observer->engine.available);
    const bool busy = observer->pump_torque > (BUSY_SHARE * observer->engine.available);
    const float from_rpm = (last_rpm > 0.0f) ? last_rpm : now->screened->engine_demand_rpm;
    const float load_nm = observer->lasting_resistance * model->unit_force_nm;
    float wanted_rpm = sp_eco_step(&set_point->eco, now->screened, load_nm, now->sound && !labouring);

    if (last_rpm > 0.0f) {
        wanted_rpm = busy ? sp_max(wanted_rpm, last_rpm) : wanted_rpm;
        if (!now->sound && !labouring) {
            wanted_rpm = sp_min(wanted_rpm, last_rpm + parameters->falling_rpm);
        }
        if (wanted_rpm > last_rpm) {
            set_point->dwell_left = parameters->dwell_samples;
        }
    }
    if (set_point->dwell_left > 0u) {
        set_point->dwell_left--;
        wanted_rpm = sp_max(wanted_rpm, from_rpm);
    }
    /* The oil's softness grows with the square of the motor's gearing, so the vehicle follows a falling engine worse. */
    const float least_rpm = from_rpm - (parameters->falling_rpm * observer->motor * observer->motor);

    return sp_demand_engine_set_rpm(now->screened, sp_max(wanted_rpm, least_rpm), last_rpm);
}

/* As near to the wanted set-point as the ratio can follow within a sample: a faster rise would make the vehicle surge, and
 * a faster fall would stall it on a climb. It does not rise while the vehicle is well above its demand. */
static float glided_rpm(const sp_set_point_situation *now, float last_rpm, float wanted_rpm)
{
    const sp_observer *observer = now->observer;
    const bool labouring = observer->pump_torque > sp_operator_data.labouring_torque;
    const float fall_rpm = sp_operator_data.engine_fall_rpm / (labouring ? observer->slowdown : 1.0f);
    const float risen_rpm = last_rpm * (1.0f + (parameters->rising_share / observer->slowdown));
    const float engine_rpm = sp_observer_pump_rpm(observer);
    const float allowed = sp_abs(now->demand) + model->creep_speed;
    const float enough_rpm = ENOUGH_SHARE * engine_rpm * allowed / sp_max(sp_abs(observer->speed), model->creep_speed);
    const float held_rpm = sp_min(last_rpm, engine_rpm + parameters->droop_rpm);
    const float most_rpm = sp_clamp(enough_rpm, held_rpm, risen_rpm);

    return sp_clamp(wanted_rpm, sp_min(last_rpm - fall_rpm, most_rpm), most_rpm);
}

void sp_set_point_step(sp_set_point *set_point, const sp_set_point_situation *now, sp_command *command)
{
    set_point->eco_rpm = eco_rpm(set_point, now, (command->engine_set_rpm > 0.0f) ? set_point->eco_rpm : 0.0f);
    const float wanted_rpm = (set_point->eco_rpm > 0.0f) ? set_point->eco_rpm : now->screened->engine_demand_rpm;

    set_point->issued_rpm = now->gliding ? glided_rpm(now, set_point->issued_rpm, wanted_rpm) : wanted_rpm;
    command->engine_set_rpm = (set_point->issued_rpm != wanted_rpm) ? set_point->issued_rpm : set_point->eco_rpm;
    sp_eco_report(now->screened, command);
}
