#include "schedule.h"

#include <stdlib.h>

enum {
    STEPS_IN_LAYER = 10,
    OTHER_STEPS = 3,
    /* A pass this short has too few queries to share out, so threads take segments of the cache instead. */
    SHORT_PASS = 16,
    MAX_SLOTS = 1024,
};

bool schedule_open(Schedule *schedule, const Pass *pass, const Kernels *kernels) {
    size_t steps = STEPS_IN_LAYER * pass->model->layer_count + OTHER_STEPS;
    *schedule = (Schedule){pass, kernels, calloc(steps, sizeof(Step)), calloc(steps, sizeof(Job)), 0};
    return schedule->steps && schedule->jobs;
}

void schedule_close(Schedule *schedule) {
    free(schedule->steps);
    free(schedule->jobs);
}

size_t most_summaries(const Model *model) {
    return model->heads * (MAX_PASS + SHORT_PASS * at_most(divide_up(model->context, SEGMENT), MAX_SLOTS));
}

static void add(Schedule *schedule, Task *task, Job job, size_t units) {
    schedule->jobs[schedule->count] = job;
    schedule->steps[schedule->count] = (Step){task, &schedule->jobs[schedule->count], units, {NULL, 0}};
    schedule->count++;
}

static void add_projection(Schedule *schedule, Task *round, Job job, const Matrix *matrix, Rows output) {
    job.matrix = matrix;
    job.output = output;
    job.adds = output.values == job.pass->residual.values;
    if (job.adds) job.output.values += job.first * output.stride;
    /* A lone token is rounded by one thread, so the others' wait begins in the step before. */
    Extent codes = {matrix->codes, matrix->tiles * TILE * matrix->groups * GROUP / 8 * (size_t)matrix->bits};
    schedule->steps[schedule->count - 1].upcoming = codes;
    add(schedule, round, job, job.count);
    add(schedule, schedule->kernels->multiply, job, matrix->tiles);
}

void schedule_pass(Schedule *schedule, size_t tokens, size_t rows) {
    const Pass *pass = schedule->pass;
    const Model *model = pass->model;
    const Kernels *kernels = schedule->kernels;
    size_t segments = divide_up(pass->position + tokens, SEGMENT), group = model->heads / model->kv_heads;
    Job job = {.pass = pass, .count = tokens};
    schedule->count = 0;
    add(schedule, kernels->embed, job, tokens);
    for (; job.layer < model->layer_count; job.layer++) {
        const Layer *layer = &model->layers[job.layer];
        add_projection(schedule, kernels->round_normed, job, &layer->qkv, pass->projected);
        add(schedule, kernels->remember, job, tokens);
        if (job.layer + 1 == model->layer_count) { /* All is cached, so only tokens with logits need go on. */
            if (!rows) return;
            job.first = tokens - rows;
            job.count = rows;
        }
        job.slots = job.count <= SHORT_PASS && segments <= MAX_SLOTS ? segments : 1;
        add(schedule, kernels->attend, job, job.slots * model->kv_heads * divide_up(job.count * group, QUERY_ROWS));
        add_projection(schedule, kernels->round_attended, job, &layer->output, pass->residual);
        add_projection(schedule, kernels->round_normed, job, &layer->gate_up, pass->projected);
        add_projection(schedule, kernels->round_gated, job, &layer->down, pass->residual);
    }
    add_projection(schedule, kernels->round_normed, job, &model->head, pass->logits);
}
