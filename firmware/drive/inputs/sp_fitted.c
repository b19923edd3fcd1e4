#include "sp_fitted.h"

#if !SP_PRESSURE_SENSOR
#define WORN_SHARE 0.2f      /* of the pump's flow, that wear, its valve's gain and its lag may take */
#define USUAL_SHARE 0.11f    /* the same on a pump that is half worn, with some to spare */
#define TELLING_STROKE 0.25f /* with less, the engine's torque says little of the pressure */
#define TORQUE_DOUBT 0.06f   /* of the peak torque: the error of the engine's model */
#define MOST_BY_TORQUE 0.45f /* the working hydraulics may be taking that torque */
#define RUNNING_AWAY 2.0f    /* times the governor's band: no load that falls away takes the engine so far */
#define PRESSURE_S 0.08f     /* smooths both witnesses */

/* Two witnesses: the engine's torque, which the working hydraulics share, and the slip, which valve errors and wear
 * share. A slip beyond those is a load, or a descent if the engine is driven too. Otherwise each witness tells the most
 * that the pressure can be. A force-controlled pump slips so much that the lower of them is close. */
static float estimated_pressure(const sp_observer *observer)
{
    const sp_model_parameters *model = &sp_model_data;
    const float way = sp_direction(observer->pump);
    const float engine = observer->engine.speed;
    const float pumped = way * observer->pump * engine * (1.0f - (model->speed_droop * sp_share(1.0f - engine)));
    const float swallowed = way * observer->motor * observer->speed;
    const float slip = pumped - swallowed;
    const float explained = (model->valve_error * engine) + (WORN_SHARE * pumped);
    const float braking_leakage = observer->leakage - observer->lost_flow;
    const float leakage = braking_leakage + (model->load_droop * engine);
    const float torque = (observer->pump_torque + observer->engine.other_torque) / model->pump_torque;
    const float stroke = sp_max(swallowed / engine, 0.01f);
    const float by_torque = torque * stroke / ((stroke * stroke) + (TELLING_STROKE * TELLING_STROKE));
    const float most = sp_max((torque + (TORQUE_DOUBT * sp_share(1.0f - stroke))) / stroke, by_torque);
#if SP_FORCE_CONTROL
    float pressure = sp_min(sp_max((slip - (USUAL_SHARE * pumped)) / leakage, 0.0f), most);
#else
    float pressure = sp_min(by_torque, MOST_BY_TORQUE);
#endif
    float smoothed = observer->pressure;

    if ((slip > explained) && (engine < (observer->engine.set_point + (RUNNING_AWAY * model->droop)))) {
        const float by_slip = (slip - explained) / leakage;

        /* An isochronous governor's torque is too uncertain to deny it. */
        pressure = sp_max(pressure, (model->reset_per_s > 0.0f) ? by_slip : sp_min(by_slip, most));
    }
    if ((slip < -explained) && sp_engine_is_driven(&observer->engine)) {
        pressure = sp_min(pressure, (slip + explained) / braking_leakage);
    }
    sp_filter(&smoothed, way * sp_clamp(pressure, -1.0f, 1.0f), sp_lag_gain(PRESSURE_S));
    return smoothed;
}
#endif

#if !SP_SPEED_HAS_A_SIGN
/* A vehicle turns round only at a crawl, and then goes with the pump's flow, less what leaks. A flow that explains a
 * rising speed also sets a wrong sign right. After a reset, only the kept command tells. */
static float signed_rpm(float rpm, float last_rpm, const sp_observer *observer, const sp_command *last)
{
    const float unit_rpm = sp_model_data.unit_speed_rpm;
    const float leakage = (SP_PRESSURE_SENSOR != 0) ? (observer->leakage - observer->lost_flow) : 0.0f;
    const float pumped = sp_observer_loaded_pump(observer) * observer->engine.speed;
    const float flow = (observer->motor > 0.0f) ? (pumped - (leakage * observer->pressure)) : last->pump_cc;
    const bool crawling = sp_min(rpm, sp_abs(last_rpm)) < (sp_standstill_data.turning_speed * unit_rpm);
    const bool explained = (rpm > sp_abs(last_rpm)) && ((sp_abs(flow) * unit_rpm) > (0.5f * rpm * observer->motor));

    return sp_direction(((crawling || explained) && (flow != 0.0f)) ? flow : last_rpm) * rpm;
}
#endif

sp_measurement sp_fitted_measurement(const sp_measurement *given, const sp_health *health, const sp_observer *observer,
                                     const sp_command *last)
{
    sp_measurement whole = *given;

    (void)health;
    (void)observer;
    (void)last;
#if !SP_PRESSURE_SENSOR
    whole.pressure_bar = (observer->motor > 0.0f) ? (estimated_pressure(observer) * sp_model_data.relief_bar) : 0.0f;
#endif
#if !SP_SPEED_HAS_A_SIGN
    whole.motor_rpm = signed_rpm(sp_abs(given->motor_rpm), health->screened.motor_rpm, observer, last);
#endif
    return whole;
}
