#include "sp_push.h"

#define REVERSED 0.1f /* of the relief pressure: a push has ended once the drive brakes this hard */
#define TURNING 0.3f  /* of the creep speed: from here up, the wheels have begun to turn */
#define FREE 1.5f     /* and from here up, they are free */

static const sp_model_parameters *const model = &sp_model_data;

void sp_push_step(sp_push *push, const sp_oscillation *oscillation, const sp_operating_point *point,
                  const sp_observer *observer)
{
    const bool standing = (sp_abs(point->speed) < sp_min(0.5f * point->wanted_speed, FREE * model->creep_speed)) &&
                          ((point->way * oscillation->pressure) > -REVERSED);
    const bool dipped = oscillation->turned && (oscillation->falling == (point->way < 0.0f));
    const bool peaked = oscillation->turned && !dipped && (observer->blocked > 0.5f);

    push->peaked = standing && (push->peaked || peaked);
    push->holding = standing && (push->holding || (dipped && push->peaked));
}

/* In velocity form. The stroke for a change of pressure is what compresses the oil within a lag, and what then leaks.
 * Wheels that begin to turn add their own speed. */
float sp_push_rate(const sp_oscillation *oscillation, const sp_operating_point *point)
{
    const sp_push_parameters *parameters = &sp_push_data;
    const float gain = (parameters->filling_share * model->oil_time_s / point->lag_s) +
                       (parameters->leakage_share * point->leakage);
    const float lacking = sp_min(point->pressure_limit, parameters->most_pressure) -
                          (point->way * oscillation->pressure);
    const float integral = lacking / (parameters->integral_lags * point->lag_s);
    const float turning = sp_max(point->speed - (TURNING * model->creep_speed), 0.0f) / sp_oscillation_data.release_s;

    return ((gain * (integral - (point->way * oscillation->pressure_rate))) + turning) / point->engine;
}
