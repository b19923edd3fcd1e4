#include "sp_fitted.h"

#if !SP_PRESSURE_SENSOR
/* A dead speed sensor passes for blocked wheels, and so for a high pressure. But a standing vehicle drives no engine.
 * `read_rpm` is the raw reading: the screened one is replaced as soon as it is doubted. */
static float estimated_pressure(const sp_observer *observer, float read_rpm)
{
    const bool driven = observer->engine.speed > (observer->engine.set_point + sp_model_data.droop);

    return ((read_rpm == 0.0f) && driven) ? 0.0f : observer->estimator.estimate[SP_ESTIMATED_PRESSURE];
}
#endif

#if !SP_SPEED_HAS_A_SIGN
/* A vehicle turns round only at a crawl, and then goes with the pump's flow, less what leaks. A flow that explains a
 * rising speed also sets a wrong sign right. After a reset, only the kept command tells. */
static float signed_rpm(float rpm, float last_rpm, const sp_observer *observer, const sp_command *last)
{
    const float unit_rpm = sp_model_data.unit_speed_rpm;
#if SP_PRESSURE_SENSOR
    const float leaked = (observer->leakage - observer->lost_flow) * observer->pressure;
#else /* The pressure's estimate comes from this very sign. */
    const float leaked = 0.0f;
#endif
    const float pumped = sp_observer_loaded_pump(observer) * observer->engine.speed;
    const float flow = (observer->motor > 0.0f) ? (pumped - leaked) : last->pump_cc;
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
    whole.pressure_bar = estimated_pressure(observer, given->motor_rpm) * sp_model_data.relief_bar;
#endif
#if !SP_SPEED_HAS_A_SIGN
    whole.motor_rpm = signed_rpm(sp_abs(given->motor_rpm), health->screened.motor_rpm, observer, last);
#endif
    return whole;
}
