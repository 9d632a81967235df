/* Runs the kernels with no runtime around them: `driver PLAN WEIGHTS THREADS`.

   Reads passes from stdin as int64 (position, rows, count, tokens...), and writes their logits to stdout.
   With PLAN as "-", it instead reads plans from stdin (length, numbers...), and runs each one that opens. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decoder.h"

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    fseek(file, 0, SEEK_END);
    *size = (size_t)ftell(file);
    rewind(file);
    void *content = malloc(*size); /* Exactly its size, so that the sanitizer sees any read beyond. */
    if (fread(content, 1, *size, file) != *size) abort();
    fclose(file);
    return content;
}

static int64_t *read_list(size_t *count) {
    if (fread(count, sizeof *count, 1, stdin) != 1) return NULL;
    int64_t *list = malloc(*count * sizeof(int64_t));
    if (fread(list, sizeof(int64_t), *count, stdin) != *count) abort();
    return list;
}

static Sequence *open_sequence(const Model *model, size_t count) {
    Sequence *sequence = calloc(1, sizeof(Sequence) + count * sizeof(char *));
    sequence->segment_bytes = segment_bytes(model);
    for (; sequence->segment_count < count; sequence->segment_count++)
        sequence->segments[sequence->segment_count] =
            memset(aligned_alloc(64, sequence->segment_bytes), 0, sequence->segment_bytes);
    return sequence;
}

static void close_sequence(Sequence *sequence) {
    while (sequence->segment_count) free(sequence->segments[--sequence->segment_count]);
    free(sequence);
}

static const char *run_passes(const Model *model, Decoder *decoder) {
    const char *error = NULL;
    float *logits = malloc(MAX_LOGIT_ROWS * model->vocab * sizeof(float));
    Sequence *sequence = open_sequence(model, 2);
    size_t place[2], count;
    while (!error && fread(place, sizeof place, 1, stdin) == 1) {
        int64_t *tokens = read_list(&count);
        sequence->position = place[0];
        error = decoder_run(decoder, sequence, tokens, count, place[1], logits);
        if (!error) fwrite(logits, sizeof(float), place[1] * model->vocab, stdout);
        free(tokens);
    }
    close_sequence(sequence);
    free(logits);
    return error;
}

static const char *run_one_pass(const Model *model, Decoder *decoder) {
    float *logits = malloc(model->vocab * sizeof(float));
    Sequence *sequence = open_sequence(model, 1);
    const char *error = decoder_run(decoder, sequence, (int64_t[]){0, (int64_t)model->vocab - 1}, 2, 1, logits);
    close_sequence(sequence);
    free(logits);
    return error;
}

static const char *run(int64_t *plan, size_t length, const void *weights, size_t bytes, size_t threads,
                       const char *use(const Model *, Decoder *)) {
    Model model;
    const char *error = model_open(&model, plan, length, weights, bytes);
    if (!error) {
        Decoder *decoder = decoder_open(&model, &KERNELS_UNDER_TEST, threads, true);
        error = use(&model, decoder);
        decoder_close(decoder);
    }
    model_close(&model);
    free(plan);
    return error;
}

int main(int count, char **arguments) {
    size_t bytes, length, threads = (size_t)atoi(arguments[3]);
    void *weights = read_file(arguments[2], &bytes);
    const char *error = NULL;
    if (strcmp(arguments[1], "-")) {
        int64_t *plan = read_file(arguments[1], &length);
        error = run(plan, length / sizeof(int64_t), weights, bytes, threads, run_passes);
    } else {
        for (int64_t *plan; (plan = read_list(&length));) {
            const char *outcome = run(plan, length, weights, bytes, threads, run_one_pass);
            puts(outcome ? outcome : "ran");
        }
    }
    free(weights);
    if (error) fprintf(stderr, "refused: %s\n", error);
    return error != NULL;
}
