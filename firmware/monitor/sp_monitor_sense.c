/* From the raw sensors to a sample as the rules see it. What a rule takes from one sensor, another must confirm, so that a
 * failed sensor alone breaks no rule. */
#include "sp_monitor_motor.h"

#define STALE_S 0.19f /* a reading that has not been renewed for so long is no reading */
#define HOT_C 90.0f   /* oil that cannot be read is allowed as much leakage as this */

/* The pressure, as shares of the relief valve's. */
#define STRAINED_SHARE 0.5f  /* a pump that drives this hard may be destroked at any rate */
#define UNLOADED_SHARE 0.05f /* so may one that brakes less, while the vehicle or the engine is slowed */
#define HOLDING_SHARE 0.1f   /* with less braking, the vehicle cannot overspeed the engine */

/* The engine. */
#define STALLED_SHARE 0.5f    /* of idle */
#define LUGGED_SHARE 0.85f    /* of its request: no governor lets it fall so far */
#define COUPLED_SHARE 0.5f    /* of the pump's stroke: with less, the vehicle cannot drive it to its limit */
#define AHEAD_S 0.75f         /* its speed is predicted this far ahead: the reaction of cold swash plates */
#define OVERRUN_SHARE 0.97f   /* of its limit, where its headroom ends */
#define HEADROOM_SHARE 0.2f   /* of rated speed: the band below that, over which the headroom fades */
#define OVERSPEED_SHARE 0.99f /* of its limit, or the motor's; a sound controller has asked for the brake by then */

static const sp_monitor_parameters *const machine = &sp_monitor_data;

/* With no reading, an engine that was running is taken to go to its request. One that has stalled stays so. */
static void sense_engine(sp_monitor *monitor, float read_rpm)
{
    const float stalled_rpm = STALLED_SHARE * machine->idle_rpm;
    const float last_rpm = monitor->engine_rpm;

    if (sp_inside(read_rpm, 0.5f * stalled_rpm, 2.0f * machine->overspeed_rpm)) {
        monitor->engine_rpm = read_rpm;
    } else if (last_rpm > stalled_rpm) {
        monitor->engine_rpm += (monitor->kept.last.engine_rpm - last_rpm) * (SP_SAMPLE_TIME_S / AHEAD_S);
    } else {
        monitor->engine_rpm = stalled_rpm;
    }
    if (monitor->awake) {
        monitor->engine_rise_rpm += machine->plate_gain * ((monitor->engine_rpm - last_rpm) - monitor->engine_rise_rpm);
    }
}

#if SP_SPEED_HAS_A_SIGN
static float signed_kmh(const sp_monitor *monitor, float motor_rpm)
{
    (void)monitor;
    return motor_rpm * machine->kmh_per_rpm;
}
#else
#define TURNING_KMH 0.5f /* a reversal has a sample below this */

/* A vehicle turns round only at a crawl, and then goes the way of the swash plates. If they explain a rising speed, they
 * also set a wrong sign right. */
static float signed_kmh(const sp_monitor *monitor, float motor_rpm)
{
    const float kmh = sp_size(motor_rpm) * machine->kmh_per_rpm;
    const float pump = monitor->awake ? monitor->pump : monitor->kept.last.pump;
    const float last_kmh = sp_size(monitor->speed_kmh);
    const float plates_kmh = sp_size(sp_monitor_ratio(pump, monitor->motor)) * monitor->engine_rpm *
                             machine->kmh_per_rpm;
    const bool follows = (sp_lesser(kmh, last_kmh) < TURNING_KMH) || ((kmh > last_kmh) && (plates_kmh > (0.5f * kmh)));

    return (((follows && (pump != 0.0f)) ? pump : monitor->speed_kmh) < 0.0f) ? -kmh : kmh;
}
#endif

/* Positive while the pump drives the vehicle, and negative while it brakes. */
static float driving_pressure(const sp_monitor_sample *now)
{
    return (now->ratio < 0.0f) ? -now->pressure : now->pressure;
}

/* What the engine's speed will change by, if it goes on as it does. */
static float engine_trend_rpm(const sp_monitor *monitor)
{
    return (AHEAD_S / SP_SAMPLE_TIME_S) * monitor->engine_rise_rpm;
}

/* Whether the pump drives against something that would slow the vehicle at once. */
static bool is_strained(const sp_monitor *monitor, const sp_monitor_sample *now, float last_kmh)
{
    const bool slowing = (last_kmh - sp_size(monitor->speed_kmh)) > (SP_SLOWING_SHARE * machine->deceleration_kmh);
    const float trend_rpm = engine_trend_rpm(monitor);
    const bool lugged = (trend_rpm < 0.0f) &&
                        ((monitor->engine_rpm + trend_rpm) < (LUGGED_SHARE * monitor->kept.last.engine_rpm));

    return driving_pressure(now) > ((slowing || lugged) ? -UNLOADED_SHARE : STRAINED_SHARE);
}

/* How much more braking the engine can take, and whether it or the motor is at its limit. */
static void sense_overrun(sp_monitor *monitor, sp_monitor_sample *now)
{
    const float kmh = sp_size(monitor->speed_kmh);
    const float plates_kmh = sp_size(now->ratio) * now->kmh_per_ratio;
    const float coupled_kmh = sp_greater(plates_kmh, COUPLED_SHARE * machine->knee * now->kmh_per_ratio);
    const float driven_rpm = sp_greater(monitor->engine_rpm - monitor->kept.last.engine_rpm, 0.0f);
    const float ahead_rpm = sp_bounded(engine_trend_rpm(monitor), 0.0f, driven_rpm);
    /* A vehicle that is held back, and yet outruns the engine's reading, drives the engine faster than that says. */
    const float leaked_kmh = 0.5f * now->load * now->slip_kmh / monitor->motor;
    const bool outrun = ((kmh - leaked_kmh) > (SP_WITNESS_SHARE * coupled_kmh)) &&
                        (driving_pressure(now) < -HOLDING_SHARE);
    const float coming_rpm = (monitor->engine_rpm * (outrun ? (kmh / coupled_kmh) : 1.0f)) + ahead_rpm;

    now->absorbed_kmh = machine->absorbed_kmh2 / sp_greater(sp_greater(kmh, plates_kmh / SP_WITNESS_SHARE), 1.0f);
    now->headroom = sp_greater((OVERRUN_SHARE * machine->overspeed_rpm) - coming_rpm, 0.0f) /
                    (HEADROOM_SHARE * machine->rated_rpm);
    now->overrun = (SP_WITNESS_SHARE * kmh) > coupled_kmh;
    /* The motor's speed or the pump's torque must confirm an overspeed, which then lasts until the engine has slowed. */
    const bool driven = (monitor->pump * now->pressure) < -(COUPLED_SHARE * STRAINED_SHARE);

    monitor->engine_oversped = (now->overrun || driven || monitor->engine_oversped) &&
                               (monitor->engine_rpm > (OVERSPEED_SHARE * machine->overspeed_rpm));
    now->overspeed = monitor->engine_oversped ||
                     (sp_lesser(kmh, SP_WITNESS_SHARE * coupled_kmh) > (OVERSPEED_SHARE * machine->overspeed_kmh));
}

/* A speed that cannot be read is taken to be the commanded one. */
void sp_monitor_sense(sp_monitor *monitor, const sp_monitor_inputs *inputs, sp_monitor_sample *now)
{
    const float last_kmh = sp_size(monitor->speed_kmh);
    const float read_kmh = signed_kmh(monitor, inputs->motor_rpm);
    const bool fresh = monitor->silent_s[0] < STALE_S;
#if SP_PRESSURE_SENSOR
    const bool pressure_read = fresh && sp_finite(inputs->pressure_bar);
#else
    const bool pressure_read = false;
#endif
    const float oil_c = sp_inside(inputs->oil_c, -40.0f, 150.0f) ? inputs->oil_c : HOT_C;

    sense_engine(monitor, inputs->pump_rpm);
    now->speed_read = fresh && sp_inside(sp_size(read_kmh), 0.0f, 2.0f * machine->overspeed_kmh);
    now->ratio = sp_monitor_ratio(monitor->pump, monitor->motor);
    now->kmh_per_ratio = monitor->engine_rpm * machine->kmh_per_rpm;
    now->matching = now->speed_read ? (read_kmh / now->kmh_per_ratio) : 0.0f;
    now->slip_kmh = machine->slip_kmh + (machine->slip_kmh_per_k * sp_greater(oil_c - SP_COOL_C, 0.0f));
    now->shift_doubt = sp_monitor_shift_doubt(monitor, oil_c);
    now->pressure = pressure_read ? (inputs->pressure_bar / machine->relief_bar) : 0.0f;
    now->load = pressure_read ? sp_lesser(sp_size(now->pressure), 1.0f) : 1.0f;
    monitor->speed_kmh = now->speed_read ? read_kmh : (now->ratio * now->kmh_per_ratio);
    now->strained = pressure_read && is_strained(monitor, now, last_kmh);
    sense_overrun(monitor, now);
}
