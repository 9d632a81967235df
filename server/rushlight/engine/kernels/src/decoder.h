/* One sequence going through a model: its KV cache, its buffers and its threads. */
#pragma once

#include "kernels.h"

enum { MAX_LOGIT_ROWS = 32 };

typedef struct Decoder Decoder;

/* The model must outlast the decoder. NULL if memory ran out. */
Decoder *decoder_open(const Model *model, const Kernels *kernels, size_t threads, bool streams);
void decoder_close(Decoder *decoder);

/* Puts `count` tokens at `position`, forgetting any that were there or later, and writes the logits of the
   last `rows`. Returns NULL, or why it did not. */
const char *decoder_run(Decoder *decoder, const int64_t *tokens, size_t count, size_t position, size_t rows,
                        float *logits);
