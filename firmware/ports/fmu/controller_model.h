/* A controller as a model for fmi2.c. It keeps its own clock, so the importer may take any step. */
#ifndef CONTROLLER_MODEL_H
#define CONTROLLER_MODEL_H

/* Of a period. A sample that is this near a step's end belongs to the next step. */
#define SAME_SAMPLE 1e-4

typedef struct {
    controller_struct controller;
    uint64_t samples;
} model_state;

static model_outcome model_start(model_state *model, double *values)
{
    controller_start(&model->controller, values);
    return OUTCOME_DONE;
}

/* Takes each sample that is due before `end_s`, on the inputs as they were at the step's beginning. */
static model_outcome model_step(model_state *model, double *values, const double *slopes, const double *end_s)
{
    (void)slopes;
    while ((((double)model->samples + SAME_SAMPLE) * SAMPLE_PERIOD_S) < *end_s) {
        model->samples++;
        controller_step(&model->controller, values, (uint32_t)model->samples);
    }
    return OUTCOME_DONE;
}

/* The one pointer in a controller's state tells the MPC's solver which problem its warm start is for. */
static void model_shift_pointers(model_state *model, uintptr_t shift)
{
#ifdef LAST_QP
    if (model->controller.LAST_QP != NULL) {
        model->controller.LAST_QP = (const void *)((uintptr_t)model->controller.LAST_QP + shift);
    }
#else
    (void)model;
    (void)shift;
#endif
}

#endif
