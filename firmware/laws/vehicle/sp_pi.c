#include "sp_pi.h"

#include "sp_ramp.h"

void sp_pi_take_over(sp_pi_memory *pi, const sp_operating_point *point)
{
    pi->expected = point->way * (point->speed - point->speed_error);
    pi->integral = -point->way * point->speed_error;
}

/* The error is that of the command as it was issued, so no limit winds the integral up. A smaller motor leaks more
 * speed for each newton, and the vehicle then follows more slowly. */
float sp_pi_rate(sp_pi_memory *pi, const sp_pi_parameters *design, const sp_pi_gains *gains,
                 const sp_operating_point *point)
{
    const sp_manner manner = {design->ramp_share, design->ramp_share, design->response_factor};
    const float leaking_s = sp_model_data.vehicle_time_s * point->leakage * point->gearing * point->gearing;
    const float commanded = sp_ramp_speed(point);

    sp_filter(&pi->expected, point->way * commanded, sp_lag_gain(point->lag_s + leaking_s));
    const float error = pi->expected - pi->integral - (point->way * point->speed);

    pi->integral += gains->ki * error;
    return sp_ramp_rate(point, &manner, commanded - (point->way * (pi->integral + (gains->kp * error))));
}

static void start(void *memory, const sp_situation *now)
{
    sp_pi_take_over(memory, &now->point);
}

static void step(void *memory, const sp_situation *now, sp_decision *decision)
{
    sp_pi_memory *pi = memory;

    decision->wanted[0] = sp_pi_rate(pi, &sp_pi_data, &now->gains, &now->point);
    decision->integral = pi->integral;
}

const sp_law sp_pi_law = {start, step, false};
