/* Many sampled runs at once, one in each lane of a vector of floats. Each has its own clock and its own step size.
 * Every operation is IEEE's, lane by lane, so a run's result depends neither on the processor nor on its neighbours. */
#include "integrator.h"

#define TINY 1e-9 /* a smaller state counts as zero, or its powers would be subnormal and slow */

/* Called at each sample instant of a run, to set the command. False ends the run. */
typedef bool (*sample_function)(void *loop);

/* Mirrors `SampledRun` in lanes.py. */
typedef struct {
    plant_run *plant;
    const double *command;
    void *loop;
} sampled_run;

typedef struct {
    const sampled_run *run; /* NULL while the lane is free */
    double end;
    planned_step step;
} lane;

typedef struct {
    real state[STATES];
    real command[COMMANDS];
    real loads[LOADS];
    real slopes[LOADS];
    real coefficients[COEFFICIENTS];
    real step;
} step_arguments;

static void begin_sample(lane *own, sample_function on_sample, double period)
{
    if (on_sample(own->run->loop)) {
        own->end = begin_interval(own->run->plant, period);
    } else {
        own->run = NULL;
    }
}

static void gather(const lane *own, int place, step_arguments *arguments)
{
    const plant_run *plant = own->run->plant;

    for (int i = 0; i < STATES; i++) {
        arguments->state[i][place] = (fabs(plant->state[i]) < TINY) ? 0.0f : (float)plant->state[i];
    }
    for (int i = 0; i < COMMANDS; i++) {
        arguments->command[i][place] = (float)own->run->command[i];
    }
    for (int i = 0; i < LOADS; i++) {
        arguments->loads[i][place] = (float)load_now(plant, i);
        arguments->slopes[i][place] = (float)plant->slopes[(plant->segment * LOADS) + i];
    }
    arguments->step[place] = (float)own->step.length;
}

/* The state is summed in double precision, so that slow changes are not rounded away. */
static void scatter(const lane *own, int place, const real *change, const real *readings)
{
    plant_run *plant = own->run->plant;

    for (int i = 0; i < STATES; i++) {
        plant->state[i] += (double)change[i][place];
    }
    for (int i = 0; i < READINGS; i++) {
        plant->readings[i] = (double)readings[i][place];
    }
    end_step(plant, own->step);
}

void run_in_lanes(const sampled_run *runs, int64_t count, sample_function on_sample, double period, double tolerance)
{
    lane lanes[LANES] = {0};
    step_arguments arguments = {0};
    int64_t started = 0;

    for (;;) {
        real change[STATES];
        real readings[READINGS];
        real error;
        int busy = 0;

        for (int place = 0; place < LANES; place++) {
            lane *own = &lanes[place];

            while ((own->run != NULL) || (started < count)) {
                if (own->run == NULL) {
                    own->run = &runs[started++];
                    for (int i = 0; i < COEFFICIENTS; i++) {
                        arguments.coefficients[i][place] = (float)own->run->plant->coefficients[i];
                    }
                } else if (plan_step(own->run->plant, own->end, &own->step)) {
                    gather(own, place, &arguments);
                    busy++;
                    break;
                }
                begin_sample(own, on_sample, period);
            }
        }
        if (busy == 0) {
            return;
        }
        rosenbrock_change(arguments.state, arguments.command, arguments.loads, arguments.slopes, arguments.coefficients,
                          &arguments.step, change, readings, &error);
        for (int place = 0; place < LANES; place++) {
            const lane *own = &lanes[place];

            if ((own->run != NULL) && is_accepted(own->run->plant, own->step, (double)error[place] / tolerance)) {
                scatter(own, place, change, readings);
            }
        }
    }
}
