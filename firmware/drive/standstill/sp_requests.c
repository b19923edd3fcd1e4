#include "sp_requests.h"

#include "sp_debounce.h"

static const sp_requests_parameters *const parameters = &sp_requests_data;

/* Under a demand it falls gradually: the reading may be wrong, and a sudden idle would stall it on a climb. */
static float toward_idle_rpm(const sp_requests_situation *now)
{
    const float fall_rpm = now->told_to_stop ? parameters->stopping_fall_rpm : sp_operator_data.engine_fall_rpm;

    return sp_max(now->set_rpm - fall_rpm, sp_min(now->set_rpm, sp_operator_data.engine_rpm.min));
}

/* Locked wheels read as standing while the vehicle slides on, and cold swash plates brake long after their command. */
static bool still_slowing(sp_requests *requests, const sp_requests_situation *now)
{
    requests->body_rpm = sp_max(now->read_rpm, requests->body_rpm - parameters->sliding_rpm);
    sp_filter(&requests->recent_rpm, requests->body_rpm, parameters->recent_gain);
    requests->recent_rpm = sp_max(requests->recent_rpm, requests->body_rpm);
    return (requests->recent_rpm - requests->body_rpm) > parameters->slowing_rpm;
}

/* A reading that has been borne out is believed until it is back below the limit: the engine outlasts its cause. */
static void watch_the_limits(sp_requests *requests, const sp_requests_situation *now, bool slowing)
{
    const float engine_rpm = (requests->overspeed_count > 0u) ? sp_max(now->read_engine_rpm, now->engine_rpm)
                                                              : now->engine_rpm;
    const bool near_a_limit = (engine_rpm > parameters->engine_rpm) || (now->motor_rpm > parameters->motor_rpm);

    (void)sp_count_up_and_down(&requests->overspeed_count, near_a_limit, parameters->lasting_samples,
                               parameters->lasting_samples);
    const bool overrun = sp_min(now->read_engine_rpm, now->driven_rpm) > parameters->bursting_rpm;
    const bool overpowered = requests->seized && now->relieving && !slowing;

    requests->bursting = requests->bursting ? (requests->body_rpm > parameters->walking_rpm) : (overrun || overpowered);
}

static void look_for_a_runaway(sp_requests *requests, const sp_requests_situation *now)
{
    /* The idling engine slows a runaway, and must not end the reaction to it by that. */
    const float margin_rpm = (requests->runaway ? 0.25f : 1.0f) * parameters->walking_rpm;
    /* What a faulty sensor adds is no reason to strand the vehicle; but none to leave it unparked either. */
    const float beyond_rpm = (now->read_rpm - margin_rpm) - (now->told_to_stop ? 0.0f : now->misread_rpm);
    const float explained_rpm = (parameters->seized_share * now->possible_rpm) + now->slip_rpm + now->misread_rpm;

    requests->seized = sp_count_while(&requests->seized_for,
                                      !now->steady && ((now->read_rpm - margin_rpm) > explained_rpm),
                                      2u * sp_checks_data.debounce_samples);
    requests->runaway = sp_count_while(&requests->too_fast_for,
                                       beyond_rpm > ((parameters->runaway_share * now->possible_rpm) +
                                                     ((SP_PRESSURE_SENSOR != 0) ? now->slip_rpm : 0.0f)),
                                       sp_checks_data.debounce_samples);
}

void sp_requests_step(sp_requests *requests, const sp_requests_situation *now, sp_command *command)
{
    const bool ended = now->told_to_stop && (now->ramp_rpm == 0.0f);
    const bool should_stand = (now->ramp_rpm == 0.0f) && now->at_standstill;
    const bool moving = sp_max(now->read_rpm, now->motor_rpm) > parameters->moving_rpm;
    const bool slowing = still_slowing(requests, now);
    /* Not even leakage moves a vehicle on its parking brake. */
    const bool dragged = requests->overdue && (now->read_rpm > (0.25f * parameters->moving_rpm));
    const bool not_standing = sp_count_while(&requests->not_standing_for,
                                             should_stand && ((moving && !slowing) || dragged),
                                             parameters->lasting_samples);
    /* If the reading is wrong, the vehicle is at walking pace by now. If it is right, nothing else will stop it. */
    const bool walking = sp_count_while(&requests->walking_for,
                                        now->told_to_stop && (now->flow_rpm < parameters->walking_rpm),
                                        parameters->walking_samples);
    const bool late = sp_count_while(&requests->ended_for, ended, parameters->overdue_samples);
    const bool sliding = requests->body_rpm > (2.0f * parameters->walking_rpm);
    /* Cold swash plates that drive the stopped wheels at the relief pressure would lurch off as the driver's brake lets go. */
    const bool ready = now->plates_back ? !now->wound_up : now->relieving;
    const bool standing = should_stand && ready && !moving && !sliding;

    requests->parked = standing || now->held_up || (requests->parked && should_stand); /* No reading releases it. */
    look_for_a_runaway(requests, now);
    watch_the_limits(requests, now, slowing);
    requests->overdue = (!(slowing && (moving || sliding)) &&
                         (late || (walking && (requests->runaway || (ended && moving))))) ||
                        (requests->overdue && (late || walking));
    /* An engine that came back would drive a seized pump on. */
    requests->idling = not_standing || requests->runaway ||
                       (requests->idling && now->told_to_stop && requests->overdue);
    command->overspeed = sp_flag(requests->overspeed_count > 0u);
    command->service_brake_request = sp_flag((command->overspeed != 0u) || not_standing || requests->runaway ||
                                             (now->blind && (now->ramp_rpm > 0.0f)));
    command->parking_brake_request = sp_flag(requests->parked || requests->overdue || requests->bursting);
    if (requests->idling) {
        command->engine_set_rpm = toward_idle_rpm(now);
    }
}
