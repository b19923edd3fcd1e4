#include "sp_engine_observer.h"

#define FASTEST_GLIDE 0.6f  /* of rated speed, in a second: no engine follows a faster set-point */
#define GLIDING 0.03f       /* of rated speed, in a second: a set-point that moves faster is gliding */
#define READ_DELAY_S 0.02f  /* of an engine's speed, on its bus */
#define GOVERNED_SHARE 0.1f /* of the governor's band: further above its set-point, the engine is being driven */

#define UNSEEN_SHARE 0.75f /* of its torque, that an engine is counted on for while its lugging may go unseen */

static const sp_model_parameters *const model = &sp_model_data;

/* A set-point that glides is held for each sample, and the speed is read at its end, but late. An isochronous governor's
 * sum would keep that difference. */
static float glided_set_point(const sp_engine_observer *engine, float set_point)
{
    const float lead_s = (model->reset_per_s > 0.0f) ? ((0.5f * SP_SAMPLE_TIME_S) - READ_DELAY_S) : 0.0f;

    return set_point + (lead_s * engine->set_rate);
}

static float governor_torque(const sp_engine_observer *engine, const sp_engine_sample *sample)
{
    return ((glided_set_point(engine, sample->set_point) - sample->speed) / model->droop) + engine->held_torque;
}

static float wanted_boost(const sp_engine_observer *engine, const sp_engine_sample *sample, float full_load)
{
    return sp_share(governor_torque(engine, sample) / sp_max(full_load, model->full_load[0]));
}

/* Sets what the engine can give and absorb, and returns the torque that the governor is heading for. */
static float govern(sp_engine_observer *engine, const sp_engine_sample *sample, float full_load)
{
    const float boosted = full_load * (model->unboosted + ((1.0f - model->unboosted) * engine->boost));
    const float braking = sp_model_engine_braking(sample->speed);
    const float taken = sp_between(&model->pump_drag, sample->speed) + engine->other_torque;

    engine->available = (sample->speed_seen ? boosted : (UNSEEN_SHARE * boosted)) -
                        (taken - sp_min(engine->other_torque, 0.0f)); /* nothing adds to the engine's torque */
    engine->absorbable = braking + taken;
    return sp_clamp(governor_torque(engine, sample), -braking, boosted);
}

void sp_engine_observer_start(sp_engine_observer *engine, const sp_engine_sample *sample)
{
    const float full_load = sp_model_full_load(sample->speed);
    const float taken = sample->pump_torque + sp_between(&model->pump_drag, sample->speed);

    *engine = (sp_engine_observer){.speed = sample->speed,
                                   .set_point = sample->set_point,
                                   .modelled_speed = sample->speed,
                                   .held_torque = (model->reset_per_s > 0.0f) ? taken : 0.0f};
    engine->boost = wanted_boost(engine, sample, full_load);
    engine->torque = govern(engine, sample, full_load);
}

#if SP_PRESSURE_SENSOR
#define ANCHOR_S 1.5f  /* in which a drift of an isochronous governor's torque is taken back */
#define GLIDING_S 0.2f /* the same while its set-point glides */

/* An isochronous governor's torque shows only in the sum of its speed errors. That drifts, and most while the set-point
 * glides, since any delay of the reading adds up. But nothing except the pump drives the engine. */
static void anchor(sp_engine_observer *engine, const sp_engine_sample *sample)
{
    const bool gliding = sp_abs(engine->set_rate) > GLIDING;
    const float unexplained = (sample->pressure_failed && !gliding) ? 0.0f : sp_min(engine->other_torque, 0.0f);

    if ((model->reset_per_s > 0.0f) && (!sp_engine_is_driven(engine) || (gliding && (engine->rate < 0.0f)))) {
        sp_engine_observer_correct(engine, sp_lag_gain(gliding ? GLIDING_S : ANCHOR_S) * unexplained);
    }
}
#else
static void balance_the_torques(sp_engine_observer *engine, const sp_engine_sample *sample, float governed, float rate)
{
    const float error = sample->set_point - sample->speed;

    engine->load = engine->torque - (model->engine_time_s * rate) - sp_between(&model->pump_drag, sample->speed);
    engine->held_rate = model->reset_per_s * (governed - engine->held_torque);
    engine->saturated = (((governor_torque(engine, sample) - governed) * error) > 0.0f) &&
                        (sp_abs(error) > (GOVERNED_SHARE * model->droop));
}
#endif

void sp_engine_observer_step(sp_engine_observer *engine, const sp_engine_sample *sample)
{
    const float full_load = sp_model_full_load(sample->speed);
    const float gain = sp_lag_gain(sp_observer_data.engine_s);
    const float per_torque = SP_SAMPLE_TIME_S / model->engine_time_s;
    const float taken = sample->pump_torque + sp_between(&model->pump_drag, sample->speed) + engine->other_torque;

    engine->modelled_speed += per_torque * (engine->torque - taken);
    const float innovation = sample->speed - engine->modelled_speed;

    engine->modelled_speed += gain * (2.0f - gain) * innovation;
    engine->other_torque = sample->speed_seen ? (engine->other_torque - (gain * gain * innovation / per_torque)) : 0.0f;
    sp_filter(&engine->boost, wanted_boost(engine, sample, full_load), sp_lag_gain(model->turbo_lag_s));
    const float governed = govern(engine, sample, full_load);

    sp_filter(&engine->torque, governed, sp_lag_gain(model->engine_lag_s));
    const float rate = (sample->speed - engine->speed) / SP_SAMPLE_TIME_S;

    sp_filter(&engine->held_torque, governed, SP_SAMPLE_TIME_S * model->reset_per_s);
#if SP_PRESSURE_SENSOR
    anchor(engine, sample);
#else
    balance_the_torques(engine, sample, governed, rate);
#endif
    sp_filter(&engine->rate, sample->speed_seen ? rate : engine->set_rate, sp_lag_gain(sp_observer_data.rate_s));
    const float set_rate = (sample->set_point - engine->set_point) / SP_SAMPLE_TIME_S;

    sp_filter(&engine->set_rate, sp_clamp(set_rate, -FASTEST_GLIDE, FASTEST_GLIDE),
              sp_lag_gain(sp_observer_data.rate_s));
    engine->speed = sample->speed;
    engine->set_point = sample->set_point;
}

bool sp_engine_is_driven(const sp_engine_observer *engine)
{
    const float share = (engine->set_rate > GLIDING) ? 1.0f : GOVERNED_SHARE; /* It overshoots a rising set-point. */

    return engine->speed > (engine->set_point + (share * model->droop));
}

float sp_engine_governed_speed(const sp_engine_observer *engine, float torque)
{
    return engine->set_point - (model->droop * (torque - engine->held_torque));
}

float sp_engine_full_load_speed(const sp_engine_observer *engine)
{
    return engine->set_point - (model->droop * sp_model_full_load(engine->set_point - model->droop));
}
