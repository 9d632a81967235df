/* A summary is what one query found in some of the cache. Those of successive segments are always merged
   one by one from the first, whichever thread made them. */
#pragma once

#include "vectors.h"

enum { LARGEST, TOTAL }; /* After the weighted values. */

INLINE float *summary_of(const Job *job, size_t slot, size_t kv_head, size_t row) {
    const Model *model = job->pass->model;
    size_t rows = job->count * (model->heads / model->kv_heads);
    size_t index = (slot * model->kv_heads + kv_head) * rows + row;
    return job->pass->summaries + index * (model->head_size + SUMMARY_EXTRA);
}

INLINE void merge_summary(float *into, const float *next, size_t size) {
    float lead = next[size + LARGEST] - into[size + LARGEST];
    Floats lesser = splat(-fabsf(lead));
    powers_of_two(&lesser, 1);
    Floats kept = lead > 0 ? lesser : splat(1), added = lead > 0 ? splat(1) : lesser;
    for (size_t at = 0; at < size; at += LANES)
        store(into + at, multiply_add(load(next + at), added, load(into + at) * kept));
    into[size + TOTAL] = into[size + TOTAL] * kept[0] + next[size + TOTAL] * added[0];
    if (lead > 0) into[size + LARGEST] = next[size + LARGEST];
}

/* Writes the result of attention for each of a token's heads. */
static void finish_summaries(const Job *job, size_t token, float *to) {
    const Model *model = job->pass->model;
    size_t size = model->head_size, group = model->heads / model->kv_heads;
    size_t slots = at_most(job->slots, (job->pass->position + job->first + token) / SEGMENT + 1);
    for (size_t kv_head = 0; kv_head < model->kv_heads; kv_head++)
        for (size_t row = token * group; row < (token + 1) * group; row++, to += size) {
            float *summary = summary_of(job, 0, kv_head, row);
            for (size_t slot = 1; slot < slots; slot++)
                merge_summary(summary, summary_of(job, slot, kv_head, row), size);
            float share = 1 / summary[size + TOTAL];
            for (size_t at = 0; at < size; at += LANES) store(to + at, load(summary + at) * share);
        }
}
