/* Checks a plan against the weights. Every size that the kernels use comes from here. */
#include "model.h"

#include <stdlib.h>

enum { FORMAT = 1, ALIGNMENT = 64, MAX_LAYERS = 1024, MAX_SIZE = 1 << 21 };

_Static_assert(sizeof(size_t) == 8, "Products of sizes up to MAX_SIZE must not overflow.");

/* After the first error, numbers are their lowest allowed value and arrays are NULL. */
typedef struct {
    const int64_t *plan;
    size_t numbers_left;
    const uint8_t *weights;
    size_t bytes_left;
    const char *error;
} Reader;

static void require(Reader *reader, bool condition, const char *error) {
    if (!condition && !reader->error) reader->error = error;
}

static size_t read_number(Reader *reader, int64_t lowest, int64_t highest) {
    require(reader, reader->numbers_left > 0, "the plan is cut short");
    if (reader->error) return (size_t)lowest;
    int64_t number = *reader->plan++;
    reader->numbers_left--;
    require(reader, lowest <= number && number <= highest, "a number in the plan is out of range");
    return (size_t)(reader->error ? lowest : number);
}

static const void *read_array(Reader *reader, size_t bytes) {
    bytes = round_up(bytes, ALIGNMENT);
    require(reader, bytes <= reader->bytes_left, "the weights are shorter than the plan says");
    if (reader->error) return NULL;
    reader->weights += bytes;
    reader->bytes_left -= bytes;
    return reader->weights - bytes;
}

static const float *read_optional(Reader *reader, size_t count) {
    return read_number(reader, 0, 1) ? read_array(reader, count * sizeof(float)) : NULL;
}

static Matrix read_matrix(Reader *reader, size_t rows, size_t columns) {
    Matrix matrix = {.tiles = divide_up(rows, TILE), .groups = divide_up(columns, GROUP), .columns = columns};
    matrix.bits = (int)read_number(reader, 4, 8);
    require(reader, matrix.bits != 7, "weights of 7 bits are not implemented");
    matrix.rotation = read_number(reader, 1, GROUP);
    require(reader, GROUP % matrix.rotation == 0 && columns % matrix.rotation == 0,
            "a rotation does not divide its matrix");
    size_t row_groups = matrix.tiles * TILE * matrix.groups;
    matrix.gains = read_array(reader, matrix.groups * GROUP * sizeof(float));
    matrix.codes = read_array(reader, row_groups * GROUP / 8 * (size_t)matrix.bits);
    matrix.row_scales = read_array(reader, matrix.tiles * TILE * sizeof(float));
    if (matrix.bits < 8) matrix.group_scales = read_array(reader, row_groups * sizeof(Half));
    return matrix;
}

static void read_sizes(Reader *reader, Model *model) {
    require(reader, read_number(reader, 1, INT64_MAX) == FORMAT, "the weights are of a newer format");
    model->layer_count = read_number(reader, 1, MAX_LAYERS);
    model->hidden_size = read_number(reader, 1, MAX_SIZE);
    model->mlp_size = read_number(reader, 1, MAX_SIZE);
    model->heads = read_number(reader, 1, MAX_SIZE);
    model->kv_heads = read_number(reader, 1, MAX_SIZE);
    model->head_size = read_number(reader, 1, MAX_HEAD_SIZE);
    model->vocab = read_number(reader, 1, MAX_SIZE);
    model->context = read_number(reader, 1, MAX_SIZE);
    require(reader, model->heads % model->kv_heads == 0, "the heads are no multiple of the KV heads");
    require(reader, model->head_size % TILE == 0, "the head size is no multiple of 16");
}

static Layer read_layer(Reader *reader, const Model *model) {
    size_t qkv_size = (model->heads + 2 * model->kv_heads) * model->head_size;
    Layer layer;
    layer.uses_rope = read_number(reader, 0, 1);
    layer.bias = read_optional(reader, qkv_size);
    layer.query_norm = read_optional(reader, model->head_size);
    layer.key_norm = read_optional(reader, model->head_size);
    layer.qkv = read_matrix(reader, qkv_size, model->hidden_size);
    layer.output = read_matrix(reader, model->hidden_size, model->heads * model->head_size);
    layer.gate_up = read_matrix(reader, 2 * model->mlp_size, model->hidden_size);
    layer.down = read_matrix(reader, model->hidden_size, model->mlp_size);
    return layer;
}

const char *model_open(Model *model, const int64_t *plan, size_t plan_length, const void *weights, size_t bytes) {
    Reader reader = {plan, plan_length, weights, bytes, NULL};
    *model = (Model){0};
    require(&reader, (uintptr_t)weights % sizeof(float) == 0, "the weights are not aligned");
    read_sizes(&reader, model);
    const float *epsilon = read_array(&reader, sizeof(float));
    model->rope = read_array(&reader, model->context * model->head_size * sizeof(Half));
    if (reader.error) return reader.error;
    model->epsilon = *epsilon;

    model->layers = calloc(model->layer_count, sizeof(Layer));
    if (!model->layers) return "memory ran out";
    for (size_t index = 0; index < model->layer_count; index++) model->layers[index] = read_layer(&reader, model);
    model->head = read_matrix(&reader, model->vocab, model->hidden_size);
    model->embedding = model->head;
    model->embedding.gains = read_optional(&reader, model->head.groups * GROUP);
    if (!model->embedding.gains) model->embedding = read_matrix(&reader, model->vocab, model->hidden_size);
    require(&reader, !reader.numbers_left && !reader.bytes_left, "the plan and the weights differ in length");
    return reader.error;
}

void model_close(Model *model) { free(model->layers); }
