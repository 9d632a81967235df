/* A decoder's weights, as pointers into the mapped file. docs/kernels.md describes the format. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TILE = 16,  /* Rows that are stored, and multiplied, together. */
    GROUP = 64, /* Columns that share a scale. */
    MAX_HEAD_SIZE = 1024,
};

typedef uint16_t Half;

/* A weight is (code - 2^(bits - 1)) * its group's scale * its row's scale. */
typedef struct {
    size_t tiles, groups;
    size_t columns;
    int bits;
    size_t rotation;          /* Inputs go through a Hadamard transform of this size, */
    const float *gains;       /* after each column is multiplied by its gain. */
    const float *row_scales;  /* [tiles][TILE] */
    const Half *group_scales; /* [tiles][groups][TILE]; none at 8 bits. */
    const uint8_t *codes;     /* [tiles][groups][2 * bits planes][TILE][4] */
} Matrix;

typedef struct {
    Matrix qkv, output, gate_up, down;
    const float *bias, *query_norm, *key_norm; /* Each may be absent. */
    bool uses_rope;
} Layer;

typedef struct {
    size_t layer_count, hidden_size, mlp_size, heads, kv_heads, head_size, vocab, context;
    float epsilon;
    const Half *rope; /* [context][the cosines, then the sines] */
    Layer *layers;
    Matrix head;
    Matrix embedding; /* Its gains apply after the transform. A tied one shares the head's codes. */
} Model;

/* Returns NULL, or why the plan does not describe these weights. Either way, call model_close. */
const char *model_open(Model *model, const int64_t *plan, size_t plan_length, const void *weights, size_t bytes);
void model_close(Model *model);

static inline size_t divide_up(size_t value, size_t divisor) { return (value + divisor - 1) / divisor; }
static inline size_t round_up(size_t value, size_t step) { return divide_up(value, step) * step; }
static inline size_t at_most(size_t value, size_t limit) { return value < limit ? value : limit; }
