#include "sp_standstill.h"

#include "sp_debounce.h"

#define LASTING_SHARE 0.9f /* of the pressure: a hill keeps up more while a roll-back is confirmed */

static const sp_standstill_parameters *const parameters = &sp_standstill_data;

/* The ratio that may be needed just to stand against this pressure. */
static float most_holding(const sp_observer *observer, float pressure)
{
    return sp_model_data.valve_error +
           (sp_limits_data.leakage_factor * observer->leakage * sp_share(pressure) / observer->engine.speed);
}

bool sp_standstill_reached(const sp_observer *observer, float ratio)
{
    return sp_abs(ratio) <= most_holding(observer, sp_direction(ratio) * observer->pressure);
}

/* Slowly through what a hill would need, so that a roll-back is seen while it is still slow. */
static float release(float ratio)
{
    const float step = parameters->release_step + (parameters->release_gain * sp_abs(ratio));

    return sp_clamp(0.0f, ratio - step, ratio + step);
}

/* Where no roll-back is seen it lets go slowly, so that it cannot go on pushing against friction or a pile. */
static float hold(const sp_observer *observer, float ratio, float uphill)
{
    const float step = (parameters->hold_gain * -uphill * observer->speed / observer->engine.speed) -
                       parameters->letting_go_step;

    return uphill * sp_clamp((uphill * ratio) + step, 0.0f, most_holding(observer, sp_abs(observer->pressure)));
}

float sp_standstill_step(sp_standstill *standstill, const sp_observer *observer, float ratio, bool may_hold)
{
    const float uphill = sp_direction(observer->pressure);
    const float rolling = -uphill * observer->speed;
    const bool loaded = may_hold && (sp_abs(observer->pressure) > parameters->hill_pressure) &&
                        ((uphill * ratio) >= 0.0f);
    /* A faster reading is no creep: it is the stop's own oscillation, or a fault. */
    const bool creeping = (rolling > parameters->standing_speed) &&
                          (rolling < (most_holding(observer, sp_abs(observer->pressure)) * observer->engine.speed));

    if (standstill->rolling_for == 0u) {
        standstill->unrolled_pressure = sp_abs(observer->pressure);
    }
    /* Tyres that unwind on a brake turn the motor back too, but their pressure falls. */
    const bool lasting = sp_abs(observer->pressure) > (LASTING_SHARE * standstill->unrolled_pressure);
    const bool rolling_back = sp_count_while(&standstill->rolling_for, loaded && creeping && lasting,
                                             parameters->rolling_samples);
    const bool holding = loaded && (rolling_back || (standstill->state == SP_STANDSTILL_HOLDING));

    standstill->state = holding ? SP_STANDSTILL_HOLDING : SP_STANDSTILL_RELEASING;
    return holding ? hold(observer, ratio, uphill) : release(ratio);
}
