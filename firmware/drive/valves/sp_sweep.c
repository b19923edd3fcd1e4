#include "sp_sweep.h"

#define TURNED_SHARE 0.92f  /* of the travel at the turn: below this, the valve is through its play */
#define LEAST_PRODUCT 1e-6f /* keeps a fit to nothing finite; its span is then refused */

static const sp_calibration_parameters *const parameters = &sp_calibration_data;

void sp_sweep_start(sp_sweep *sweep, float reach, float turn_s)
{
    *sweep = (sp_sweep){.reach = reach,
                        .turn = 2.0f * SP_SAMPLE_TIME_S / turn_s,
                        .slope = 1.0f,
                        .current = parameters->currents.min};
}

static void add(sp_sweep_leg *leg, float current, float travel)
{
    leg->samples += 1.0f;
    leg->currents += current;
    leg->travels += travel;
    leg->squared_currents += current * current;
    leg->products += current * travel;
}

void sp_sweep_step(sp_sweep *sweep, float travel, float step)
{
    const sp_range fitted = {parameters->travels.min, sweep->reach * parameters->travels.max};
    const float seen = sp_clamp(travel, -1.0f, 1.0f);

    sp_filter(&sweep->travel, seen, parameters->smoothing_gain);
    if (!sweep->falling && (sweep->travel > fitted.min)) {
        add(&sweep->up, sweep->current, seen);
    }
    if (sweep->falling && (sweep->travel < (TURNED_SHARE * fitted.max))) {
        add(&sweep->down, sweep->current, seen);
    }
    sweep->finished = sweep->falling && (sweep->travel < fitted.min);
    sweep->falling = sweep->falling || (sweep->travel > fitted.max);
    sweep->slope = sweep->falling ? sp_max(sweep->slope - sweep->turn, -1.0f) : 1.0f;
    sweep->current += sweep->slope * step;
}

bool sp_sweep_is_lost(const sp_sweep *sweep)
{
    const sp_range currents = {parameters->currents.min, sweep->reach * parameters->currents.max};

    return !sp_within(sweep->current, &currents);
}

static float mean(const sp_sweep_leg *leg, float sum)
{
    return sum / sp_max(leg->samples, 1.0f);
}

/* A sum of products with the current, less what the means give. */
static float centred(const sp_sweep_leg *leg, float products, float sum)
{
    return products - (leg->currents * mean(leg, sum));
}

/* The two lines are parallel. */
sp_coil_line sp_sweep_line(const sp_sweep *sweep)
{
    const sp_sweep_leg *up = &sweep->up;
    const sp_sweep_leg *down = &sweep->down;
    const float squares = centred(up, up->squared_currents, up->currents) +
                          centred(down, down->squared_currents, down->currents);
    const float products = centred(up, up->products, up->travels) + centred(down, down->products, down->travels);
    const float span = squares / sp_max(products, LEAST_PRODUCT);
    const float currents = mean(up, up->currents) + mean(down, down->currents);
    const float travels = mean(up, up->travels) + mean(down, down->travels);

    return (sp_coil_line){.threshold = 0.5f * (currents - (span * travels)), .span = span};
}
