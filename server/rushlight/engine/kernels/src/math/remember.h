/* Finishes a token's queries, keys and values, rounds them to 16 bits, and puts the last two in the cache.

   Unlike fp16, integers need no converting, which would take the multipliers' time. They lie in slabs of 16
   pairs, in the order in which attention reads them. A segment of a KV head holds:
   scales   [position]
   keys     [16 positions][2 dimensions][position][dimension]
   values   [STRETCH positions][16 dimensions][2 positions][dimension][position] */
#pragma once

#include "vectors.h"

enum {
    STRETCH = 64,
    /* Of a head's codes, as a vector. So each fits in 16 bits, and the product of two heads in 32. */
    HEAD_LENGTH = 32000,
};

typedef struct {
    uint32_t *scales; /* As a float, the key's. Shifted 16 bits up, the value's. */
    int16_t *keys, *values;
} Cached;

INLINE Cached cached(const Job *job, size_t segment, size_t kv_head) {
    const Model *model = job->pass->model;
    char *start = job->pass->segments[segment] + (job->layer * model->kv_heads + kv_head) * cached_head_bytes(model);
    int16_t *keys = (int16_t *)((uint32_t *)start + SEGMENT);
    return (Cached){(uint32_t *)start, keys, keys + SEGMENT * model->head_size};
}

/* Never zero, nor infinite: attention multiplies the scales of hidden positions by zero. */
INLINE Floats head_scale(const float *head, size_t size) {
    Floats scale = splat(sqrtf(sum_squares(head, size)) / HEAD_LENGTH);
    return smaller(larger(scale, splat(1e-15f)), splat(1e15f));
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
    size_t size = job->pass->model->head_size, place = position % SEGMENT;
    Cached cache = cached(job, position / SEGMENT, kv_head);
    /* Both are rounded up, to share a word. */
    Bits value_scale = ((Bits)head_scale(value, size) + 0xffff) & 0xffff0000;
    Bits key_scale = (((Bits)head_scale(key, size) + 0xffff) & 0xffff0000) | value_scale >> 16;
    cache.scales[place] = key_scale[0];

    int16_t codes[MAX_HEAD_SIZE], *keys = cache.keys + place / TILE * TILE * size + place % TILE * 2;
    round_words(codes, key, size, ((Floats)key_scale)[0]);
    for (size_t at = 0; at < size; at += 2) memcpy(keys + at * TILE, codes + at, 2 * sizeof *codes);
    int16_t *values = cache.values + place / STRETCH * STRETCH * size + place % STRETCH / 2 * 2 * TILE + place % 2;
    round_words(codes, value, size, ((Floats)value_scale)[0]);
    for (size_t at = 0; at < size; at += TILE) EACH(index, TILE) values[at * STRETCH + 2 * index] = codes[at + index];
}

static void remember(const void *argument, size_t token, size_t end) {
    const Job *job = argument;
    const Pass *pass = job->pass;
    const Model *model = pass->model;
    const Layer *layer = &model->layers[job->layer];
    size_t size = model->head_size, group = model->heads / model->kv_heads, kv_size = model->kv_heads * size;
    float angles[MAX_HEAD_SIZE], *rope = layer->uses_rope ? angles : NULL;
    float to_exponent = LOG2_E / sqrtf((float)size); /* Softmax is quicker in powers of two. */
    for (; token < end; token++) {
        size_t position = pass->position + token;
        float *query = pass->projected.values + token * pass->projected.stride, *key = query + group * kv_size;
        for (size_t at = 0; layer->bias && at < (group + 2) * kv_size; at++) query[at] += layer->bias[at];
        for (size_t at = 0; at < size; at += LANES) store(angles + at, load_halves(model->rope + position * size + at));
        for (size_t kv_head = 0; kv_head < model->kv_heads; kv_head++, key += size) {
            place_head(model, key, layer->key_norm, rope);
            cache_head(job, position, kv_head, key, key + kv_size);
            for (size_t member = 0; member < group; member++, query += size) {
                size_t row = (kv_head * job->count + token) * group + member;
                place_head(model, query, layer->query_norm, rope);
                float scale = head_scale(query, size)[0];
                round_words(pass->queries + row * size, query, size, scale);
                pass->query_scales[row] = scale * to_exponent;
            }
        }
    }
}
