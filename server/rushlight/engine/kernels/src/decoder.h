/* Runs passes through a model, with its own buffers and threads. The KV cache is the caller's. */
#pragma once

#include "kernels.h"

enum { MAX_LOGIT_ROWS = 32 };

typedef struct Decoder Decoder;

/* One sequence's KV cache. Sequences may share a segment that neither is about to write. */
typedef struct {
    size_t position; /* Of the next token. Any that were there or later are forgotten. */
    size_t segment_bytes, segment_count;
    char *segments[]; /* Aligned to 64 bytes. Each starts as zeros, or as a copy of another. */
} Sequence;

size_t segment_bytes(const Model *model);

/* The model must outlast the decoder. NULL if memory ran out. */
Decoder *decoder_open(const Model *model, const Kernels *kernels, size_t threads, bool streams);
void decoder_close(Decoder *decoder);

/* Puts `count` tokens into the sequence, and writes the logits of the last `rows`. Returns NULL, or why it did not. */
const char *decoder_run(Decoder *decoder, Sequence *sequence, const int64_t *tokens, size_t count, size_t rows,
                        float *logits);
