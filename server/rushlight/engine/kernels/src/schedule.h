/* The transformer itself: which tasks a pass runs, in what order. */
#pragma once

#include "kernels.h"

enum { MAX_PASS = 128 }; /* Tokens. A longer pass would multiply no faster. */

typedef struct {
    const Pass *pass;
    const Kernels *kernels;
    Step *steps;
    Job *jobs;
    size_t count;
} Schedule;

bool schedule_open(Schedule *schedule, const Pass *pass, const Kernels *kernels);
void schedule_close(Schedule *schedule);

/* Lists the steps that cache `tokens` tokens, and compute the logits of the last `rows`, if any. */
void schedule_pass(Schedule *schedule, size_t tokens, size_t rows);

/* How many summaries a pass may write. */
size_t most_summaries(const Model *model);
