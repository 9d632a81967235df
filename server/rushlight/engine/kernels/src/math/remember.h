/* Finishes a token's queries, keys and values, and puts the last two in the cache.

   Both lie in slabs of 16 columns, in the order in which attention reads them. A segment's keys are
   [16 positions][dimension][position], and its values [STRETCH positions][16 dimensions][position][dimension]. */
#pragma once

#include "vectors.h"

enum { STRETCH = 64 };

INLINE Half *cached_keys(const Job *job, size_t segment, size_t kv_head) {
    const Model *model = job->pass->model;
    return job->pass->segments[segment] + (job->layer * model->kv_heads + kv_head) * 2 * SEGMENT * model->head_size;
}

INLINE Half *cached_values(const Job *job, size_t segment, size_t kv_head) {
    return cached_keys(job, segment, kv_head) + SEGMENT * job->pass->model->head_size;
}

/* Never infinite, since attention multiplies the values of hidden positions by zero. */
INLINE void narrow(Half *to, const float *from, size_t count) {
    for (size_t at = 0; at < count; at += LANES)
        store_halves(to + at, smaller(larger(load(from + at), splat(-65504)), splat(65504)));
}

static void place_head(const Model *model, float *restrict head, const float *norm, const float *restrict rope) {
    size_t size = model->head_size, half = size / 2;
    if (norm) {
        float factor = norm_factor(head, size, model->epsilon);
        for (size_t at = 0; at < size; at++) head[at] *= factor * norm[at];
    }
    for (size_t at = 0; rope && at < half; at++) {
        float first = head[at], second = head[half + at], cosine = rope[at], sine = rope[half + at];
        head[at] = first * cosine - second * sine;
        head[half + at] = second * cosine + first * sine;
    }
}

static void cache_head(const Job *job, size_t position, size_t kv_head, const float *key, const float *value) {
    size_t size = job->pass->model->head_size, segment = position / SEGMENT, place = position % SEGMENT;
    Half *keys = cached_keys(job, segment, kv_head) + place / TILE * TILE * size + place % TILE;
    Half *values = cached_values(job, segment, kv_head) + place / STRETCH * STRETCH * size + place % STRETCH * TILE;
    for (size_t at = 0; at < size; at += TILE) {
        Half some[TILE];
        narrow(some, key + at, TILE);
        EACH(index, TILE) keys[(at + (size_t)index) * TILE] = some[index];
        narrow(values + at * STRETCH, value + at, TILE);
    }
}

static void remember(const void *argument, size_t token, size_t end) {
    const Job *job = argument;
    const Pass *pass = job->pass;
    const Model *model = pass->model;
    const Layer *layer = &model->layers[job->layer];
    size_t size = model->head_size, group = model->heads / model->kv_heads, kv_size = model->kv_heads * size;
    float angles[MAX_HEAD_SIZE], *rope = layer->uses_rope ? angles : NULL;
    float scale = LOG2_E / sqrtf((float)size); /* Softmax is quicker in powers of two. */
    for (; token < end; token++) {
        size_t position = pass->position + token;
        float *query = pass->projected.values + token * pass->projected.stride, *key = query + group * kv_size;
        for (size_t at = 0; layer->bias && at < (group + 2) * kv_size; at++) query[at] += layer->bias[at];
        for (size_t at = 0; at < size; at += LANES) store(angles + at, load_halves(model->rope + position * size + at));
        for (size_t kv_head = 0; kv_head < model->kv_heads; kv_head++, key += size) {
            place_head(model, key, layer->key_norm, rope);
            cache_head(job, position, kv_head, key, key + kv_size);
            float *to = pass->queries + (kv_head * job->count + token) * group * size;
            for (size_t member = 0; member < group; member++, query += size, to += size) {
                place_head(model, query, layer->query_norm, rope);
                for (size_t at = 0; at < size; at += LANES) store(to + at, load(query + at) * scale);
            }
        }
    }
}
