/* Attention over one segment at a time. A KV head is read once for all the queries that share it. */
#pragma once

#include "remember.h"
#include "summary.h"

enum { MAX_ROWS = 6, MAX_SLABS = 4, CACHE_PREFETCH_BYTES = 8192 };

/* result[rows][slabs * TILE] = left[rows][depth] times slabs of [depth][TILE]. */
typedef struct {
    Rows left, result;
    const Half *slabs;
    size_t depth, slab_size, slab_count;
    bool adds;
} Product;

INLINE void multiply_slabs(const Product *product, size_t first, int rows, int slabs) {
    const Half *right = product->slabs + first * product->slab_size;
    uintptr_t ahead = (uintptr_t)right + CACHE_PREFETCH_BYTES;
    Floats sums[MAX_ROWS][MAX_SLABS * PARTS];
    float *result = product->result.values + first * TILE;
    EACH(row, rows) EACH(part, slabs * PARTS)
        sums[row][part] = product->adds ? load(result + row * product->result.stride + part * LANES) : (Floats){0};
    for (size_t at = 0; at < product->depth; at++, right += TILE, ahead += slabs * TILE * sizeof(Half)) {
        EACH(line, (slabs + 1) / 2) prefetch(ahead + 64 * line);
        Floats columns[MAX_SLABS * PARTS], factors[MAX_ROWS];
        /* Whichever are fewer wait in registers. */
        const bool by_row = rows >= slabs * PARTS;
        const int outers = by_row ? rows : slabs * PARTS, inners = by_row ? slabs * PARTS : rows;
        EACH(outer, outers) EACH(inner, inners) {
            const int row = by_row ? outer : inner, part = by_row ? inner : outer;
            if (!row) columns[part] = load_halves(right + part / PARTS * product->slab_size + part % PARTS * LANES);
            if (!part) factors[row] = splat(product->left.values[row * product->left.stride + at]);
            sums[row][part] = multiply_add(factors[row], columns[part], sums[row][part]);
        }
    }
    EACH(row, rows) EACH(part, slabs * PARTS)
        store(result + row * product->result.stride + part * LANES, sums[row][part]);
}

INLINE void multiply_rows(const Product *product, int rows) {
    const int room = ACCUMULATORS / (rows * PARTS), widest = room >= 4 ? 4 : room >= 2 ? 2 : 1;
    size_t slab = 0;
    for (; slab + widest <= product->slab_count; slab += widest) multiply_slabs(product, slab, rows, widest);
    for (; widest > 1 && slab < product->slab_count; slab++) multiply_slabs(product, slab, rows, 1);
}

static void multiply_cache(Product product, size_t rows) {
    switch (rows) {
        case 1: multiply_rows(&product, 1); break;
        case 2: multiply_rows(&product, 2); break;
        case 3: multiply_rows(&product, 3); break;
        case 4: multiply_rows(&product, 4); break;
        case 5: multiply_rows(&product, 5); break;
        default: multiply_rows(&product, MAX_ROWS);
    }
}

/* Turns scores into weights of at most 1. Those from `visible` to `count` become zero. */
static void weigh(float *scores, size_t visible, size_t count, float extra[SUMMARY_EXTRA]) {
    Floats peaks[PARTS], totals[PARTS] = {0};
    for (size_t at = visible; at < count; at++) scores[at] = -1e30f;
    EACH(part, PARTS) peaks[part] = load(scores + part * LANES);
    for (size_t at = TILE; at < count; at += TILE)
        EACH(part, PARTS) peaks[part] = larger(load(scores + at + part * LANES), peaks[part]);
    EACH(part, PARTS) peaks[0] = larger(peaks[part], peaks[0]);
    float largest = largest_lane(peaks[0]);
    for (size_t at = 0; at < count; at += TILE) EACH(part, PARTS) {
        Floats weights = power_of_two(load(scores + at + part * LANES) - largest);
        store(scores + at + part * LANES, weights);
        totals[part] += weights;
    }
    extra[LARGEST] = largest;
    extra[TOTAL] = sum_tile(totals);
}

/* A row is one query head of one token. */
static void attend_segment(const Job *job, size_t segment, size_t kv_head, size_t first_row, size_t rows) {
    const Model *model = job->pass->model;
    size_t size = model->head_size, group = model->heads / model->kv_heads, visible[MAX_ROWS], count = 0;
    for (size_t row = 0; row < rows; row++) {
        size_t length = job->pass->position + job->first + (first_row + row) / group + 1;
        count = visible[row] = at_most(length - at_most(segment * SEGMENT, length), SEGMENT);
    }
    if (!count) return;
    _Alignas(64) float scores[MAX_ROWS][SEGMENT], found[MAX_ROWS * (MAX_HEAD_SIZE + TILE)];
    size_t rows_before = (kv_head * (job->first + job->count) + job->first) * group + first_row;
    Rows queries = {job->pass->queries + rows_before * size, size}, summaries = {found, size + TILE};

    const Half *keys = cached_keys(job, segment, kv_head), *values = cached_values(job, segment, kv_head);
    Product scoring = {.left = queries, .result = {*scores, SEGMENT}, .slabs = keys,
                       .depth = size, .slab_size = size * TILE, .slab_count = divide_up(count, TILE)};
    multiply_cache(scoring, rows);
    for (size_t row = 0; row < rows; row++)
        weigh(scores[row], visible[row], round_up(count, TILE), found + row * summaries.stride + size);
    for (size_t at = 0; at < count; at += STRETCH) {
        Product blending = {.left = {*scores + at, SEGMENT}, .result = summaries, .slabs = values + at * size,
                            .depth = at_most(count - at, STRETCH), .slab_size = STRETCH * TILE,
                            .slab_count = size / TILE, .adds = at > 0};
        multiply_cache(blending, rows);
    }

    size_t slot = job->slots > 1 ? segment : 0;
    for (size_t row = 0; row < rows; row++) {
        float *into = summary_of(job, slot, kv_head, first_row + row), *summary = found + row * summaries.stride;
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
