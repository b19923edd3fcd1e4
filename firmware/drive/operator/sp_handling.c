#include "sp_handling.h"

static const sp_handling_parameters *const parameters = &sp_handling_data;

void sp_handling_observe(sp_holding *holding, const sp_handling *handling, const sp_observer *observer, bool requested)
{
    const bool applied = handling->operated ? handling->parking_brake : requested;

    holding->parking_brake = sp_share(holding->parking_brake +
                                      (applied ? parameters->parking_step : -parameters->parking_step));
    /* A vehicle that rolls back as its push is metered stands on a hill, and not against a pile. */
    const bool rolling_back = (sp_direction(observer->pressure) * observer->speed) <
                              (-0.3f * sp_model_data.creep_speed);

    holding->on_a_hill = !applied && (sp_abs(observer->pressure) > sp_observer_data.blocked_pressure) &&
                         (holding->on_a_hill || (rolling_back && (holding->stalled > 0.5f)));
    sp_filter(&holding->stalled, (applied || holding->on_a_hill) ? 0.0f : observer->blocked, parameters->stalled_gain);
}

static float slowing_ramp(const sp_handling *handling, float speed, float ratio)
{
    if (handling->inched) {
        return handling->inching;
    }
    return ((speed * ratio) < 0.0f) ? handling->reversing : handling->slowing;
}

/* Against the parking brake it builds up the preload, as it would push against a pile. Against a pile, the pedal meters
 * the push. A vehicle that moves has all of the pressure, so that a light pedal still climbs a hill. */
sp_request sp_handling_request(const sp_handling *handling, const sp_holding *holding, const sp_observer *observer,
                               float speed, float ratio)
{
    const float held = sp_share((holding->parking_brake - parameters->holding_share.min) /
                                (parameters->holding_share.max - parameters->holding_share.min));
    const float unbraked = 1.0f - (0.5f * handling->brake);
    const float pushing = sp_share((2.0f * holding->stalled) - 1.0f);
    const sp_range pressure = {handling->pressure_limit *
                                   (1.0f - (parameters->metered_share * handling->released_pedal * pushing)),
                               sp_max(handling->preload, parameters->least_preload)};

    /* On a descent that no sensor has shown yet, any stroke adds to the drop. So a crawl waits for the brake to open, unless the vehicle rolls back. */
    const bool crawl = sp_abs(speed) < (SP_CRAWL * sp_model_data.creep_speed);
    const bool rolling_back = (sp_direction(speed) * observer->speed) <= (-0.1f * sp_model_data.creep_speed);
    const bool waiting = crawl && !rolling_back && (holding->parking_brake > 0.0f) &&
                         (handling->preload <= (1.01f * parameters->least_preload));

    return (sp_request){.speed = speed,
                        .waiting = waiting,
                        .speeding_up = handling->driving_off,
                        .slowing_down = slowing_ramp(handling, speed, ratio),
                        .brake = handling->brake,
                        .lugging = handling->lugging,
                        .pressure_limit = sp_min(sp_between(&pressure, held), handling->pressure_limit * unbraked),
                        .blocked = sp_max(observer->blocked, held),
                        .parked = handling->operated && handling->parking_brake};
}

float sp_handling_valve_lead(const sp_handling *handling, const sp_observer *observer)
{
    return sp_min(handling->brake / parameters->hard_brake, 1.0f) * parameters->valve_lead_samples * observer->slowdown;
}
