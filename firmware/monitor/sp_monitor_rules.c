/* A rule that rests on a sensor asks for a second witness, so that a failed sensor alone breaks none. */
#include "sp_monitor_rules.h"

/* The speed. Its envelope is inside the requirement's 25 % + 2 km/h. */
#define COMMANDED_SHARE 1.2f /* of the demand: a worn pump and a valve's gain take up to 15 % */
#define MEASURED_SHARE 1.15f /* of the demand, */
#define MEASURED_KMH 1.2f    /* with this on top, */
#define SPEEDING_S 0.24f     /* for longer than a bump in the ground */
#define WITNESS_SHARE 1.15f  /* on one speed as another tells it, for valve errors and leakage */
#define STALE_S 0.19f        /* a reading that has not been renewed for so long is no reading */
#define COOL_C 20.0f         /* colder oil is allowed as much leakage as this, */
#define HOT_C 90.0f          /* and oil that cannot be read as much as this */
#define UNASKED_M 0.15f      /* leaves room to stop within 0.5 m */
#define FORGETTING_KMH 0.1f  /* at which that distance counts down while the pump does not drive that way */
#if !SP_SPEED_HAS_A_SIGN
#define TURNING_KMH 0.5f /* a reversal has a sample below this */
#endif

/* How the envelope follows a falling demand. */
#define STANDING_KMH 0.02f   /* It ends once the vehicle and its command are below this. Until then, */
#define MARGIN_KMH 1.5f      /* it drops at once to this far above the vehicle, */
#define REACTION_S 0.77f     /* waits for so long, */
#define SLOWING_SHARE 0.25f  /* and falls at this share of the limit on deceleration; */
#define ABSORBING_SHARE 0.5f /* or at this share of the engine's braking, if that is less; */
#define EASING_S 1.0f        /* or with this time constant, */
#define EASING_KMH 0.3f      /* toward a speed so far below the demand. */
#define BRAKING_SHARE 0.3f   /* This share of the driver's braking comes on top, without the wait. */
#if SP_TWO_POSITION_MOTOR
#define LAGGING_SHARE 0.67f /* of its travel, that the motor may lack in cold oil */
#define SHIFT_SHARE 1.35f   /* on the command's: the pump begins to make up for a shift before the motor is told */
#else
#define SHIFT_SHARE 1.0f
#endif

/* The acceleration. Its envelope is inside the requirement's twice the limit. */
#define RATE_SHARE 1.3f      /* of either limit */
#define LEAD_S 0.2f          /* of that rate may come at once, for a threshold or a load; no period is longer */
#define AHEAD_SHARE 3.0f     /* of the driver's braking, on top: the swash plates must get ahead of it */
#define STRAINED_SHARE 0.5f  /* of the relief pressure: a pump that drives this hard may be destroked at any rate; */
#define UNLOADED_SHARE 0.05f /* and until it brakes this hard, if the vehicle or the engine is being slowed */

/* The parking brake. */
#define WALKING_KMH 3.0f     /* up to this, it is no hazard */
#define WALKING_S 0.97f      /* the slowest swash plates have followed a command there by then */
#define RELIEVING_SHARE 0.9f /* of the relief pressure, as a sensor with an offset reads it */
#define PARKED_S 3.52f       /* from the envelope's end, which leaves room to park within 5 s of a stop */

/* The engine. */
#if SP_TWO_POSITION_MOTOR
#define CRAWL_SHARE 0.15f /* of the pump's stroke: below this, a two-position motor must be large */
#endif
#define STALLED_SHARE 0.5f    /* of idle */
#define LUGGED_SHARE 0.85f    /* of its request: no governor lets it fall so far */
#define COUPLED_SHARE 0.5f    /* of the pump's stroke: with less, the vehicle cannot drive it to its limit */
#define HOLDING_SHARE 0.1f    /* of the relief pressure: with less braking, the vehicle cannot overspeed it */
#define AHEAD_S 0.75f         /* the reaction of cold swash plates */
#define OVERRUN_SHARE 0.97f   /* of its limit, where its headroom ends */
#define HEADROOM_SHARE 0.2f   /* of rated speed: the band below that, over which it fades */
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

#if !SP_SPEED_HAS_A_SIGN
/* A vehicle turns round only at a crawl, and then goes the way of the swash plates. They also set a wrong sign right. */
static float signed_kmh(const sp_monitor *monitor, float kmh)
{
    const float pump = monitor->awake ? monitor->pump : monitor->kept.last.pump;
    const float last_kmh = sp_size(monitor->speed_kmh);
    const float plates_kmh = sp_size(sp_monitor_ratio(pump, monitor->motor)) * monitor->engine_rpm *
                             machine->kmh_per_rpm;
    const bool follows = (sp_lesser(kmh, last_kmh) < TURNING_KMH) || ((kmh > last_kmh) && (plates_kmh > (0.5f * kmh)));

    return (((follows && (pump != 0.0f)) ? pump : monitor->speed_kmh) < 0.0f) ? -kmh : kmh;
}
#endif

/* A speed that cannot be read is taken to be the commanded one. */
void sp_monitor_sense(sp_monitor *monitor, const sp_monitor_inputs *inputs, sp_monitor_sample *now)
{
    const float last_kmh = sp_size(monitor->speed_kmh);
#if SP_SPEED_HAS_A_SIGN
    const float read_kmh = inputs->motor_rpm * machine->kmh_per_rpm;
#else
    const float read_kmh = signed_kmh(monitor, sp_size(inputs->motor_rpm) * machine->kmh_per_rpm);
#endif
    const bool fresh = monitor->silent_s[0] < STALE_S;
    const bool speed_read = fresh && sp_inside(sp_size(read_kmh), 0.0f, 2.0f * machine->overspeed_kmh);
#if SP_PRESSURE_SENSOR
    const bool pressure_read = fresh && sp_finite(inputs->pressure_bar);
#else
    const bool pressure_read = false;
#endif
    const float oil_c = sp_inside(inputs->oil_c, -40.0f, 150.0f) ? inputs->oil_c : HOT_C;

    sense_engine(monitor, inputs->pump_rpm);
    now->speed_read = speed_read;
    now->ratio = sp_monitor_ratio(monitor->pump, monitor->motor);
    now->kmh_per_ratio = monitor->engine_rpm * machine->kmh_per_rpm;
    now->matching = speed_read ? (read_kmh / now->kmh_per_ratio) : 0.0f;
    now->slip_kmh = machine->slip_kmh + (machine->slip_kmh_per_k * sp_greater(oil_c - COOL_C, 0.0f));
#if SP_TWO_POSITION_MOTOR
    const float travel = sp_monitor_moved(monitor->motor, monitor->kept.last.motor, machine->motor_step) -
                         monitor->motor;

    now->shift_doubt = (oil_c < COOL_C) ? (-LAGGING_SHARE * travel / monitor->motor) : 0.0f;
#endif
    now->pressure = pressure_read ? (inputs->pressure_bar / machine->relief_bar) : 0.0f;
    now->load = pressure_read ? sp_lesser(sp_size(now->pressure), 1.0f) : 1.0f;
    monitor->speed_kmh = speed_read ? read_kmh : (now->ratio * now->kmh_per_ratio);

    const float kmh = sp_size(monitor->speed_kmh);
    const float plates_kmh = sp_size(now->ratio) * now->kmh_per_ratio;
    const float coupled_kmh = sp_greater(plates_kmh, COUPLED_SHARE * machine->knee * now->kmh_per_ratio);
    const bool slowing = (last_kmh - kmh) > (SLOWING_SHARE * machine->deceleration_kmh);
    const float driven_rpm = sp_greater(monitor->engine_rpm - monitor->kept.last.engine_rpm, 0.0f);
    const float trend_rpm = (AHEAD_S / SP_SAMPLE_TIME_S) * monitor->engine_rise_rpm;
    const float ahead_rpm = sp_bounded(trend_rpm, 0.0f, driven_rpm);
    const float driving = (now->ratio < 0.0f) ? -now->pressure : now->pressure;
    /* A vehicle that is held back, and yet outruns the engine's reading, drives the engine faster than that says. */
    const float leaked_kmh = 0.5f * now->load * now->slip_kmh / monitor->motor;
    const bool outrun = ((kmh - leaked_kmh) > (WITNESS_SHARE * coupled_kmh)) && (driving < -HOLDING_SHARE);
    const float coming_rpm = (monitor->engine_rpm * (outrun ? (kmh / coupled_kmh) : 1.0f)) + ahead_rpm;
    const bool lugged = (trend_rpm < 0.0f) &&
                        ((monitor->engine_rpm + trend_rpm) < (LUGGED_SHARE * monitor->kept.last.engine_rpm));

    now->strained = pressure_read && (driving > ((slowing || lugged) ? -UNLOADED_SHARE : STRAINED_SHARE));
    now->absorbed_kmh = machine->absorbed_kmh2 / sp_greater(sp_greater(kmh, plates_kmh / WITNESS_SHARE), 1.0f);
    now->headroom = sp_greater((OVERRUN_SHARE * machine->overspeed_rpm) - coming_rpm, 0.0f) /
                    (HEADROOM_SHARE * machine->rated_rpm);
    now->overrun = (WITNESS_SHARE * kmh) > coupled_kmh;
    /* The motor's speed or the pump's torque bears out its reading. It outlasts what drove it there. */
    const bool driven = (monitor->pump * now->pressure) < -(COUPLED_SHARE * STRAINED_SHARE);

    monitor->engine_oversped = (now->overrun || driven || monitor->engine_oversped) &&
                               (monitor->engine_rpm > (OVERSPEED_SHARE * machine->overspeed_rpm));
    now->overspeed = monitor->engine_oversped ||
                     (sp_lesser(kmh, WITNESS_SHARE * coupled_kmh) > (OVERSPEED_SHARE * machine->overspeed_kmh));
}

/* S6. The swash plates may move this way at the limits' rates, and as fast as keeps the speed while the engine's
 * changes. They may always go to where they match the vehicle's speed. `sign` is the way's. */
static uint32_t check_rate(const sp_monitor *monitor, const sp_monitor_sample *now, sp_monitor_way *way, float sign,
                           float moved, float *most_ratio)
{
    const float ratio = sign * now->ratio;
    const bool slowing = ratio < 0.0f;
    const float brake = (monitor->demand.may_park || (monitor->kept.last.parking_brake != 0u)) ? 1.0f
                                                                                               : monitor->demand.brake;
    const float braking = slowing ? (AHEAD_SHARE * brake * machine->brake_kmh / now->kmh_per_ratio) : 0.0f;
    const float limit_kmh = slowing ? machine->deceleration_kmh : machine->acceleration_kmh;
    const float by_engine = sp_greater(-ratio * monitor->engine_rise_rpm / monitor->engine_rpm, 0.0f);
#if SP_TWO_POSITION_MOTOR
    const float step = (RATE_SHARE * limit_kmh / now->kmh_per_ratio) + braking + by_engine +
                       sp_greater(ratio * now->shift_doubt, 0.0f);
#else
    const float step = (RATE_SHARE * limit_kmh / now->kmh_per_ratio) + braking + by_engine;
#endif
    const float lead = (monitor->limited_s > 0.0f) ? 1.0f : (LEAD_S / SP_SAMPLE_TIME_S); /* none after a finding */
    const float matching = (sign * monitor->speed_kmh / now->kmh_per_ratio) + (lead * braking);

    way->lead_ratio = sp_greater(sp_bounded(way->lead_ratio + step, ratio + step, ratio + (lead * step)), matching);
    const float most = now->strained ? sp_greater(way->lead_ratio, 0.0f) : way->lead_ratio;

    *most_ratio = most;
    return sp_if((sign * moved) > most, slowing ? SP_FINDING_DECELERATION : SP_FINDING_ACCELERATION);
}

/* An envelope, one sample later. */
static float fallen_kmh(float from_kmh, float goal_kmh, float slowing_kmh, float braking_kmh, float near_kmh)
{
    const float easing_kmh = ((from_kmh - goal_kmh) + EASING_KMH) * (SP_SAMPLE_TIME_S / EASING_S);

    return sp_greater(goal_kmh, sp_lesser(from_kmh - (sp_lesser(slowing_kmh, easing_kmh) + braking_kmh), near_kmh));
}

/* S1, S2 and S3, for one way. `ratio` is the command's. Sets `*speeding` if the vehicle is too fast by a reading that
 * the command explains, and the command is not being taken back. */
static uint32_t check_speed(const sp_monitor *monitor, const sp_monitor_sample *now, sp_monitor_way *way, float sign,
                            float demand_kmh, float ratio, float *most_ratio, bool *speeding)
{
    const sp_monitor_outputs *last = &monitor->kept.last;
    /* An engine above its request counts if the vehicle's speed confirms it, and while it could brake harder. */
    const float kmh_per_ratio = (now->overrun && (now->headroom > 1.0f))
                                    ? now->kmh_per_ratio
                                    : sp_lesser(now->kmh_per_ratio, last->engine_rpm * machine->kmh_per_rpm);
    const float commanded_kmh = sign * ratio * kmh_per_ratio;
    const float plates_kmh = sign * now->ratio * kmh_per_ratio;
    const float read_kmh = sign * now->matching * now->kmh_per_ratio;
    const bool parked = last->parking_brake != 0u;
    /* No leakage needs making up for at an open relief valve, unless the driver wants to push. */
    const float load = (((sign * now->pressure) < 1.0f) || ((way->asked_kmh > 0.0f) && !parked)) ? now->load : 0.0f;
    const float valve_kmh = machine->valve_error * machine->knee * now->kmh_per_ratio;
#if SP_TWO_POSITION_MOTOR
    const float motor = monitor->motor;
#else
    const float motor = sp_monitor_scheduled_motor(now->ratio);
#endif
    const float slack_kmh = (valve_kmh + (load * now->slip_kmh)) / motor;
    const float wanted_kmh = COMMANDED_SHARE * demand_kmh;
    /* Against the parking brake, it may only build up the pressure for driving off. */
    const float allowed_kmh = slack_kmh + (parked ? sp_lesser(wanted_kmh, valve_kmh) : wanted_kmh);
    const float explained_kmh = (WITNESS_SHARE * plates_kmh) + (0.5f * slack_kmh);
    const float last_kmh = sign * sp_monitor_commanded(monitor, last) * kmh_per_ratio;
    const float moving_kmh = sp_greater(sp_greater(plates_kmh, last_kmh), sign * monitor->speed_kmh);
    const float near_kmh = (moving_kmh > STANDING_KMH)
                               ? (now->speed_read ? (moving_kmh + MARGIN_KMH) : way->ceiling_kmh)
                               : 0.0f;
    const float braking_kmh = BRAKING_SHARE * monitor->demand.brake * machine->brake_kmh;

    way->falling_s = sp_lasted(way->falling_s, demand_kmh < way->asked_kmh);
    const bool waiting = (way->falling_s > 0.0f) && (way->falling_s < REACTION_S);
    const float slowing_kmh = waiting ? 0.0f
                                      : sp_lesser(SLOWING_SHARE * machine->deceleration_kmh,
                                                  ABSORBING_SHARE * now->headroom * now->absorbed_kmh);

    way->asked_kmh = fallen_kmh(way->asked_kmh, demand_kmh, slowing_kmh, braking_kmh, near_kmh);
    way->ceiling_kmh = fallen_kmh(way->ceiling_kmh, allowed_kmh, slowing_kmh, braking_kmh, SHIFT_SHARE * near_kmh);
    *most_ratio = way->ceiling_kmh / kmh_per_ratio;
    if ((read_kmh > ((MEASURED_SHARE * way->asked_kmh) + MEASURED_KMH)) && (read_kmh < explained_kmh) &&
        (commanded_kmh > sp_greater(way->asked_kmh + EASING_KMH, plates_kmh - (SLOWING_SHARE * slowing_kmh)))) {
        *speeding = true;
    }
    const float driven_kmh = (commanded_kmh > 0.0f) ? sp_lesser(read_kmh, explained_kmh) : -FORGETTING_KMH;

    way->unasked_m = (way->asked_kmh > 0.0f)
                         ? 0.0f
                         : sp_greater(way->unasked_m + (driven_kmh * (SP_SAMPLE_TIME_S / 3.6f)), 0.0f);
    const uint32_t finding = sp_if(demand_kmh > 0.0f, SP_FINDING_COMMANDED_SPEED) |
                             sp_if(demand_kmh == 0.0f, SP_FINDING_UNASKED_DRIVE);

    return sp_if(commanded_kmh > way->ceiling_kmh, monitor->unlocked ? finding : SP_FINDING_INTERLOCK) |
           sp_if(way->unasked_m > UNASKED_M, SP_FINDING_DRIVE_OFF);
}

/* S4, and S6 for the parking brake. */
static uint32_t check_parking(sp_monitor *monitor, sp_monitor_sample *now, const sp_monitor_outputs *outputs)
{
    const bool asked = (monitor->ways[0].asked_kmh + monitor->ways[1].asked_kmh) > 0.0f;
    const float plates_kmh = sp_size(now->ratio * now->kmh_per_ratio);
    /* The relief valve is open, and the vehicle runs away from the swash plates. */
    const bool overpowered = (sp_size(now->pressure) > RELIEVING_SHARE) &&
                             (sp_size(monitor->speed_kmh) > (plates_kmh + MARGIN_KMH));

    monitor->walking_s = sp_lasted(monitor->walking_s, plates_kmh < WALKING_KMH);
    monitor->standing_s = sp_lasted(monitor->standing_s, !asked);
    now->may_park = (sp_size(monitor->speed_kmh) < WALKING_KMH) || (monitor->walking_s > WALKING_S) ||
                    (monitor->kept.last.parking_brake != 0u) || now->overspeed || overpowered;
    return (outputs->parking_brake != 0u)
               ? sp_if(!now->may_park && !monitor->demand.may_park, SP_FINDING_PARKING_AT_SPEED)
               : sp_if((monitor->standing_s > PARKED_S) || monitor->demand.must_park, SP_FINDING_NOT_PARKED);
}

/* S5. A request may stay above what the controls ask while it is on its way down. And a small motor holds no hill, so
 * it must be on its way to its schedule; a two-position one, at a crawl. */
static uint32_t check_power(const sp_monitor *monitor, sp_monitor_sample *now, const sp_monitor_outputs *outputs)
{
#if SP_TWO_POSITION_MOTOR
    const float scheduled = (sp_size(now->ratio) < (CRAWL_SHARE * machine->knee)) ? 1.0f : 0.0f;
#else
    const float scheduled = sp_monitor_scheduled_motor(sp_monitor_commanded(monitor, outputs));
#endif
    const float least_motor = sp_lesser(scheduled / WITNESS_SHARE, sp_lesser(monitor->motor, monitor->kept.last.motor) +
                                                                       (0.5f * machine->motor_step));

    now->most_engine_rpm = sp_greater(monitor->kept.last.engine_rpm, monitor->demand.engine_rpm);
    return sp_if(outputs->engine_rpm > now->most_engine_rpm, SP_FINDING_ENGINE_REQUEST) |
           sp_if(now->overspeed && (outputs->service_brake == 0u), SP_FINDING_OVERSPEED) |
           sp_if(outputs->motor < least_motor, SP_FINDING_SMALL_MOTOR & ~monitor->demand.excused);
}

uint32_t sp_monitor_check(sp_monitor *monitor, sp_monitor_sample *now, const sp_monitor_outputs *outputs)
{
    const float ratio = sp_monitor_commanded(monitor, outputs);
    const float moved = sp_monitor_ratio(sp_monitor_moved(monitor->pump, outputs->pump, machine->pump_step),
                                         sp_monitor_moved(monitor->motor, outputs->motor, machine->motor_step));
    uint32_t findings = 0u;
    bool speeding = false;

    for (uint32_t i = 0u; i < SP_WAYS; i++) {
        const float sign = (i == 0u) ? 1.0f : -1.0f;
        const float demand_kmh = monitor->unlocked ? monitor->demand.kmh[i] : 0.0f;
        float by_rate;
        float by_speed;

        findings |= check_rate(monitor, now, &monitor->ways[i], sign, moved, &by_rate);
        findings |= check_speed(monitor, now, &monitor->ways[i], sign, demand_kmh, ratio, &by_speed, &speeding);
        now->most_ratio[i] = sp_lesser(by_rate, by_speed);
    }
#if SP_TWO_POSITION_MOTOR /* In a shift down the pump's command rises to make up for the motor, so the count waits. */
    const bool shifting_down = monitor->kept.last.motor > (WITNESS_SHARE * monitor->motor);

    monitor->speeding_s = shifting_down ? monitor->speeding_s : sp_added_up(monitor->speeding_s, speeding);
#else
    monitor->speeding_s = sp_added_up(monitor->speeding_s, speeding);
#endif
    findings |= check_parking(monitor, now, outputs);
    return findings | sp_if(monitor->speeding_s > SPEEDING_S, SP_FINDING_MEASURED_SPEED) |
           check_power(monitor, now, outputs);
}
