/* What each instruction set provides, and the buffers that its tasks share. */
#pragma once

#include "model.h"
#include "pool.h"

enum {
    SEGMENT = 256,     /* Positions whose cache is allocated, and whose softmax is taken, together. */
    QUERY_ROWS = 48,   /* Queries in one unit of attention. */
    MAX_BLOCK = 16,    /* No instruction set multiplies more tokens at once. */
    MAX_RUNS = 4,      /* Nor sums a group's products in more parts. */
    SUMMARY_EXTRA = 2, /* After a summary's weighted values come its largest score and its total weight. */
};

/* One token's input to one group of columns. */
typedef struct {
    int8_t codes[GROUP];
    float scale;
    int32_t starts[MAX_RUNS]; /* What each run of products is added to, which cancels the weights' zero point. */
} Rounded;

typedef struct {
    float *values;
    size_t stride;
} Rows;

typedef struct {
    const Model *model;
    const int64_t *tokens;
    size_t position; /* Of the first token. */
    bool streams;    /* Whether what is read only once should bypass the processor's caches. */
    char **segments; /* Each is [layer][KV head][cached_head_bytes], as math/remember.h describes. */
    Rows residual, projected, staged, logits;
    Rounded *rounded;    /* [block of tokens][group][token in the block] */
    int16_t *queries;    /* [KV head][token][head in its group][head_size] */
    float *query_scales; /* One for each of those. */
    float *summaries;    /* [slot][KV head][token][head in its group][head_size + SUMMARY_EXTRA] */
} Pass;

static inline size_t cached_head_bytes(const Model *model) {
    return SEGMENT * (sizeof(uint32_t) + 2 * model->head_size * sizeof(int16_t));
}

/* Work on `count` tokens of a pass, from `first`. */
typedef struct {
    const Pass *pass;
    size_t layer, first, count;
    size_t slots; /* Attention keeps one summary for a query, or one for each segment. */
    const Matrix *matrix;
    Rows output;
    bool adds;
} Job;

/* A unit is a token, unless it says otherwise. The `round` tasks make the input of the job's matrix. */
typedef struct {
    const char *name;
    Task *embed;
    Task *round_normed;
    Task *round_attended;
    Task *round_gated;
    Task *multiply; /* A unit is a tile. */
    Task *remember;
    Task *attend; /* A unit is up to QUERY_ROWS queries of one KV head, in one slot. */
} Kernels;

extern const Kernels avx2_kernels, avx_vnni_kernels, avx512_vnni_kernels, neon_kernels;

/* The fastest that this processor runs, or NULL. */
const Kernels *best_kernels(void);
bool gains_by_streaming(void);
