#include "decoder.h"

#include <stdlib.h>
#include <string.h>

#include "schedule.h"

enum { CACHE_LINE = 64 };

struct Decoder {
    Pass pass;
    Schedule schedule;
    Pool *pool;
};

/* Zeroed and aligned. The system gives a large block its pages only as they are written. */
static void *allocate(size_t count, size_t size) {
    char *block = calloc(count + divide_up(CACHE_LINE, size), size);
    if (!block) return NULL;
    void **aligned = (void **)(block + CACHE_LINE - (uintptr_t)block % CACHE_LINE);
    aligned[-1] = block;
    return aligned;
}

static void release(void *memory) {
    if (memory) free(((void **)memory)[-1]);
}

static Rows allocate_rows(size_t count, size_t width) {
    /* Whole groups can be read from anywhere in a row, and rows do not all fall in the same cache sets. */
    size_t stride = round_up(width, GROUP) + GROUP + TILE;
    return (Rows){allocate(count * stride, sizeof(float)), stride};
}

static size_t larger(size_t first, size_t second) { return first > second ? first : second; }

Decoder *decoder_open(const Model *model, const Kernels *kernels, size_t threads, bool streams) {
    Decoder *decoder = calloc(1, sizeof(Decoder));
    if (!decoder) return NULL;
    size_t query_size = model->heads * model->head_size, qkv_size = model->layers->qkv.tiles * TILE;
    size_t widest_input = larger(larger(model->hidden_size, model->mlp_size), query_size);
    Pass *pass = &decoder->pass;
    *pass = (Pass){
        .model = model,
        .streams = streams,
        .residual = allocate_rows(MAX_PASS, model->hidden_size),
        .projected = allocate_rows(MAX_PASS, larger(qkv_size, 2 * model->mlp_size)),
        .staged = allocate_rows(MAX_PASS, query_size),
        .logits = allocate_rows(MAX_LOGIT_ROWS, model->vocab),
        .rounded = allocate((MAX_PASS + MAX_BLOCK) * divide_up(widest_input, GROUP), sizeof(Rounded)),
        .queries = allocate(MAX_PASS * query_size, sizeof(int16_t)),
        .query_scales = allocate(MAX_PASS * model->heads, sizeof(float)),
        .summaries = allocate(most_summaries(model) * (model->head_size + SUMMARY_EXTRA), sizeof(float)),
    };
    decoder->pool = pool_open(threads);
    if (schedule_open(&decoder->schedule, pass, kernels) && decoder->pool &&
        pass->residual.values && pass->projected.values && pass->staged.values && pass->logits.values &&
        pass->rounded && pass->queries && pass->query_scales && pass->summaries)
        return decoder;
    decoder_close(decoder);
    return NULL;
}

void decoder_close(Decoder *decoder) {
    if (!decoder) return;
    Pass *pass = &decoder->pass;
    pool_close(decoder->pool);
    schedule_close(&decoder->schedule);
    void *buffers[] = {pass->residual.values, pass->projected.values, pass->staged.values, pass->logits.values,
                       pass->rounded,         pass->queries,          pass->query_scales,  pass->summaries};
    for (size_t index = 0; index < sizeof buffers / sizeof *buffers; index++) release(buffers[index]);
    free(decoder);
}

size_t segment_bytes(const Model *model) { return model->layer_count * model->kv_heads * cached_head_bytes(model); }

const char *decoder_run(Decoder *decoder, Sequence *sequence, const int64_t *tokens, size_t count, size_t rows,
                        float *logits) {
    Pass *pass = &decoder->pass;
    const Model *model = pass->model;
    size_t position = sequence->position;
    if (rows < 1 || rows > at_most(count, MAX_LOGIT_ROWS)) return "the pass cannot give that many rows of logits";
    if (position > model->context || count > model->context - position)
        return "the sequence is longer than the model's context";
    if (sequence->segment_bytes != segment_bytes(model)) return "the cache's segments do not suit the plan";
    if (divide_up(position + count, SEGMENT) > sequence->segment_count) return "the pass goes beyond the end of the cache";
    for (size_t index = 0; index < count; index++)
        if ((uint64_t)tokens[index] >= model->vocab) return "a token is outside the vocabulary";
    pass->segments = sequence->segments;

    /* The odd part goes first, so that the last one holds every row that is wanted. */
    for (size_t done = 0, part = (count - 1) % MAX_PASS + 1; done < count; done += part, part = MAX_PASS) {
        pass->tokens = tokens + done;
        pass->position = position + done;
        schedule_pass(&decoder->schedule, part, done + part == count ? rows : 0);
        pool_run(decoder->pool, decoder->schedule.steps, decoder->schedule.count);
    }
    sequence->position += count;
    for (size_t row = 0; row < rows; row++)
        memcpy(logits + row * model->vocab, pass->logits.values + row * pass->logits.stride,
               model->vocab * sizeof(float));
    return NULL;
}
