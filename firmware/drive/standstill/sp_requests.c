#include "sp_requests.h"

#include "sp_debounce.h"

static const sp_requests_parameters *const parameters = &sp_requests_data;

/* Under a demand it falls gradually: the reading may be wrong, and a sudden idle would stall it on a climb. */
static float toward_idle_rpm(const sp_requests_situation *now)
{
    const float fall_rpm = now->told_to_stop ? parameters->stopping_fall_rpm : sp_operator_data.engine_fall_rpm;

    return sp_max(now->set_rpm - fall_rpm, sp_min(now->set_rpm, sp_operator_data.engine_rpm.min));
}

void sp_requests_step(sp_requests *requests, const sp_requests_situation *now, sp_command *command)
{
    const bool near_a_limit = (now->engine_rpm > parameters->engine_rpm) || (now->motor_rpm > parameters->motor_rpm);
    const bool ended = now->told_to_stop && (now->ramp_rpm == 0.0f);
    const bool should_stand = (now->ramp_rpm == 0.0f) && now->at_standstill;
    const bool moving = sp_max(now->read_rpm, now->motor_rpm) > parameters->moving_rpm;
    /* The idling engine slows a runaway, and must not end the reaction to it by that. */
    const float margin_rpm = (requests->runaway ? 0.25f : 1.0f) * parameters->walking_rpm;
    const bool too_fast = now->read_rpm > ((parameters->runaway_share * now->possible_rpm) + margin_rpm);
    const bool not_standing = sp_count_while(&requests->not_standing_for, should_stand && moving,
                                             parameters->lasting_samples);
    const bool runaway = sp_count_while(&requests->too_fast_for, too_fast, sp_checks_data.debounce_samples);
    /* If the reading is wrong, the vehicle is at walking pace by now. If it is right, nothing else will stop it. */
    const bool walking = sp_count_while(&requests->walking_for,
                                        now->told_to_stop && (now->ramp_rpm < parameters->walking_rpm),
                                        parameters->walking_samples);
    const bool late = sp_count_while(&requests->ended_for, ended, parameters->overdue_samples);

    (void)sp_count_up_and_down(&requests->overspeed_count, near_a_limit, parameters->lasting_samples,
                               parameters->lasting_samples);
    requests->overdue = late || (walking && (runaway || (ended && moving) || requests->overdue));
    requests->runaway = runaway;
    /* An engine that came back would drive a seized pump on. */
    requests->idling = not_standing || runaway || (requests->idling && now->told_to_stop && requests->overdue);
    command->overspeed = sp_flag(requests->overspeed_count > 0u);
    command->service_brake_request = sp_flag((command->overspeed != 0u) || not_standing || runaway ||
                                             (now->blind && (now->ramp_rpm > 0.0f)));
    command->parking_brake_request = sp_flag((should_stand && !moving) || requests->overdue);
    if (requests->idling) {
        command->engine_set_rpm = toward_idle_rpm(now);
    }
}
