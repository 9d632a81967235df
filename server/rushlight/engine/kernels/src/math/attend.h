/* Attention over one segment at a time. A KV head is read once for all the queries that share it. */
#pragma once

#include "remember.h"
#include "slabs.h"
#include "summary.h"

/* What a row's shares of the values add up to. Each then fits in 16 bits, and the blend in 32. */
enum { ALL_SHARES = 32767 };

/* Turns a query's products with the keys into scores, short of the query's scale. Returns the largest. */
INLINE float score(float *scores, const uint32_t *scales, size_t visible, size_t count) {
    Floats peaks[PARTS];
    EACH(part, PARTS) peaks[part] = splat(-1e30f);
    for (size_t tile = 0; tile < count; tile += TILE) EACH(part, PARTS) {
        size_t at = tile + (size_t)part * LANES;
        Floats some = to_floats((Ints)load(scores + at)) * load(scales + at);
        if (tile + TILE > visible) some = choose(lane_numbers() + (int)at < (int)visible, some, splat(-1e30f));
        store(scores + at, some);
        peaks[part] = larger(some, peaks[part]);
    }
    EACH(part, PARTS) peaks[0] = larger(peaks[part], peaks[0]);
    return largest_lane(peaks[0]);
}

/* Gives each position its share of the blend, which is zero from `visible` on. Returns the shares' scale. */
static float weigh(float *scores, float query_scale, const uint32_t *scales, size_t visible, size_t count,
                   int16_t *shares, float extra[SUMMARY_EXTRA]) {
    float largest = score(scores, scales, visible, round_up(count, POWERS_AT_ONCE * LANES));
    Floats totals[PARTS] = {0}, scaled_totals[PARTS] = {0};
    for (size_t at = 0; at < count; at += POWERS_AT_ONCE * LANES) {
        Floats weights[POWERS_AT_ONCE];
        EACH(index, POWERS_AT_ONCE) weights[index] = (load(scores + at + index * LANES) - largest) * query_scale;
        powers_of_two(weights, POWERS_AT_ONCE);
        EACH(index, POWERS_AT_ONCE) {
            Floats scaled = weights[index] * (Floats)((Bits)load(scales + at + index * LANES) << 16);
            totals[index % PARTS] += weights[index];
            scaled_totals[index % PARTS] += scaled;
            store(scores + at + index * LANES, scaled);
        }
    }
    extra[LARGEST] = largest * query_scale;
    extra[TOTAL] = sum_tile(totals);
    float scale = sum_tile(scaled_totals) / ALL_SHARES + 1e-30f;
    round_words(shares, scores, count, scale);
    return scale;
}

/* A row is one query head of one token. */
static void attend_segment(const Job *job, size_t segment, size_t kv_head, size_t first_row, size_t rows) {
    const Pass *pass = job->pass;
    size_t size = pass->model->head_size, group = pass->model->heads / pass->model->kv_heads;
    size_t visible[MAX_ROWS], count = 0;
    for (size_t row = 0; row < rows; row++) {
        size_t length = pass->position + job->first + (first_row + row) / group + 1;
        visible[row] = at_most(length - at_most(segment * SEGMENT, length), SEGMENT);
        count = round_up(visible[row], TILE);
    }
    if (!count) return;
    _Alignas(64) float scores[MAX_ROWS][SEGMENT], found[MAX_ROWS * (MAX_HEAD_SIZE + TILE)], share_scales[MAX_ROWS];
    _Alignas(64) int16_t shares[MAX_ROWS][SEGMENT];
    size_t query = (kv_head * (job->first + job->count) + job->first) * group + first_row, stride = size + TILE;
    Cached cache = cached(job, segment, kv_head);
    bool streams = pass->streams && job->count * group <= MAX_ROWS;

    Product scoring = {.left = pass->queries + query * size, .left_stride = size, .depth = size,
                       .slabs = cache.keys, .slab_size = size * TILE, .slab_count = count / TILE,
                       .result = *scores, .result_stride = SEGMENT, .streams = streams};
    multiply_cache(scoring, rows);
    for (size_t row = 0; row < rows; row++)
        share_scales[row] = weigh(scores[row], pass->query_scales[query + row], cache.scales, visible[row], count,
                                  shares[row], found + row * stride + size);
    for (size_t at = 0; at < count; at += STRETCH) {
        Product blending = {.left = *shares + at, .left_stride = SEGMENT, .depth = at_most(count - at, STRETCH),
                            .slabs = cache.values + at * size, .slab_size = STRETCH * TILE, .slab_count = size / TILE,
                            .result = found, .result_stride = stride, .adds = at > 0, .streams = streams};
        multiply_cache(blending, rows);
    }

    size_t slot = job->slots > 1 ? segment : 0;
    for (size_t row = 0; row < rows; row++) {
        float *into = summary_of(job, slot, kv_head, first_row + row), *summary = found + row * stride;
        for (size_t at = 0; at < size; at += LANES)
            store(summary + at, to_floats((Ints)load(summary + at)) * share_scales[row]);
        if (slot == segment) memcpy(into, summary, (size + SUMMARY_EXTRA) * sizeof(float));
        else if (visible[row]) merge_summary(into, summary, size);
    }
}

static void attend(const void *argument, size_t unit, size_t end) {
    const Job *job = argument;
    const Model *model = job->pass->model;
    size_t rows = job->count * (model->heads / model->kv_heads), parts = divide_up(rows, QUERY_ROWS);
    size_t segments = job->slots > 1 ? 1 : divide_up(job->pass->position + job->first + job->count, SEGMENT);
    for (; unit < end; unit++) {
        size_t first = unit % parts * QUERY_ROWS, last = at_most(first + QUERY_ROWS, rows);
        size_t kv_head = unit / parts % model->kv_heads, slot = unit / parts / model->kv_heads;
        for (size_t segment = slot; segment < slot + segments; segment++)
            for (size_t row = first; row < last; row += MAX_ROWS)
                attend_segment(job, segment, kv_head, row, at_most(last - row, MAX_ROWS));
    }
}
