/* The rules, each with the safety requirement that it enforces. A broken rule gives a finding. */
#include "sp_monitor_motor.h"

/* The speed. Its envelope is inside the requirement's 25 % + 2 km/h. */
#define COMMANDED_SHARE 1.2f /* of the demand, that may be commanded: a worn pump and a valve's gain take up to 15 % */
#define MEASURED_SHARE 1.15f /* of the demand, that may be measured */
#define MEASURED_KMH 1.2f    /* that may be measured on top of that share */
#define SPEEDING_S 0.24f     /* for which it may measure more: longer than a bump in the ground */
#define UNASKED_M 0.15f      /* that it may drive with no demand: this leaves room to stop within 0.5 m */
#define FORGETTING_KMH 0.1f  /* at which that distance counts down while the pump does not drive that way */

/* How the envelope follows a falling demand: it drops to just above the vehicle, waits, and then falls at the slowest of
 * three rates. Those are SP_SLOWING_SHARE of the limit on deceleration, a share of the engine's braking, and an easing. */
#define STANDING_KMH 0.02f   /* it ends once the vehicle and its command are below this */
#define MARGIN_KMH 1.5f      /* how far above the vehicle it drops to */
#define REACTION_S 0.77f     /* the wait */
#define ABSORBING_SHARE 0.5f /* of the engine's braking */
#define EASING_S 1.0f        /* the easing's time constant */
#define EASING_KMH 0.3f      /* how far below the demand the easing aims, so that it gets there */
#define BRAKING_SHARE 0.3f   /* of the driver's braking, that comes on top and without the wait */

/* The acceleration. Its envelope is inside the requirement's twice the limit. */
#define RATE_SHARE 1.3f  /* of either limit */
#define LEAD_S 0.2f      /* of that rate may come at once, for a threshold or a load; no period is longer */
#define AHEAD_SHARE 3.0f /* of the driver's braking, on top: the swash plates must get ahead of it */

/* The parking brake. */
#define WALKING_KMH 3.0f     /* up to this, it is no hazard */
#define WALKING_S 0.97f      /* the slowest swash plates have followed a command there by then */
#define RELIEVING_SHARE 0.9f /* of the relief pressure, as a sensor with an offset reads it */
#define PARKED_S 3.52f       /* from the envelope's end, which leaves room to park within 5 s of a stop */

static const sp_monitor_parameters *const machine = &sp_monitor_data;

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
    const float by_shift = sp_greater(ratio * now->shift_doubt, 0.0f);
    const float step = (RATE_SHARE * limit_kmh / now->kmh_per_ratio) + braking + by_engine + by_shift;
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
    const float slack_kmh = (valve_kmh + (load * now->slip_kmh)) / sp_monitor_leaking_motor(monitor, now);
    const float wanted_kmh = COMMANDED_SHARE * demand_kmh;
    /* Against the parking brake, it may only build up the pressure for driving off. */
    const float allowed_kmh = slack_kmh + (parked ? sp_lesser(wanted_kmh, valve_kmh) : wanted_kmh);
    const float explained_kmh = (SP_WITNESS_SHARE * plates_kmh) + (0.5f * slack_kmh);
    const float last_kmh = sign * sp_monitor_commanded(monitor, last) * kmh_per_ratio;
    const float moving_kmh = sp_greater(sp_greater(plates_kmh, last_kmh), sign * monitor->speed_kmh);
    const float near_kmh = (moving_kmh > STANDING_KMH)
                               ? (now->speed_read ? (moving_kmh + MARGIN_KMH) : way->ceiling_kmh)
                               : 0.0f;
    const float braking_kmh = BRAKING_SHARE * monitor->demand.brake * machine->brake_kmh;

    way->falling_s = sp_lasted(way->falling_s, demand_kmh < way->asked_kmh);
    const bool waiting = (way->falling_s > 0.0f) && (way->falling_s < REACTION_S);
    const float slowing_kmh = waiting ? 0.0f
                                      : sp_lesser(SP_SLOWING_SHARE * machine->deceleration_kmh,
                                                  ABSORBING_SHARE * now->headroom * now->absorbed_kmh);

    way->asked_kmh = fallen_kmh(way->asked_kmh, demand_kmh, slowing_kmh, braking_kmh, near_kmh);
    way->ceiling_kmh = fallen_kmh(way->ceiling_kmh, allowed_kmh, slowing_kmh, braking_kmh, SP_SHIFT_SHARE * near_kmh);
    *most_ratio = way->ceiling_kmh / kmh_per_ratio;
    if ((read_kmh > ((MEASURED_SHARE * way->asked_kmh) + MEASURED_KMH)) && (read_kmh < explained_kmh) &&
        (commanded_kmh > sp_greater(way->asked_kmh + EASING_KMH, plates_kmh - (SP_SLOWING_SHARE * slowing_kmh)))) {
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
    const float due = sp_monitor_due_motor(now, sp_monitor_commanded(monitor, outputs));
    const float least_motor = sp_lesser(due / SP_WITNESS_SHARE, sp_lesser(monitor->motor, monitor->kept.last.motor) +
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
    /* In a shift down the pump's command rises to make up for the motor, so the count waits. */
    if (!sp_monitor_shifting_down(monitor)) {
        monitor->speeding_s = sp_added_up(monitor->speeding_s, speeding);
    }
    findings |= check_parking(monitor, now, outputs);
    return findings | sp_if(monitor->speeding_s > SPEEDING_S, SP_FINDING_MEASURED_SPEED) |
           check_power(monitor, now, outputs);
}
