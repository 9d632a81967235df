/* Looks tokens up in a matrix that is stored for multiplying, so that a tied head needs no second copy. */
#pragma once

#include "codes.h"

static void load_row(const Matrix *matrix, size_t row, size_t group, float values[GROUP]) {
    size_t index = row / TILE * matrix->groups + group, lane = row % LANES;
    int part = (int)(row % TILE / LANES), middle = 1 << (matrix->bits - 1);
    float scale = matrix->row_scales[row];
    if (matrix->bits < 8) scale *= load_halves(matrix->group_scales + index * TILE + part * LANES)[lane];
    for (int step = 0; step < STEPS; step++) {
        Bits four = (Bits)load_codes(matrix->codes + index * group_bytes(matrix->bits), step, part, matrix->bits);
        for (int byte = 0; byte < 4; byte++)
            values[4 * step + byte] = scale * (float)((int)(four[lane] >> 8 * byte & 255) - middle);
    }
}

static void embed(const void *argument, size_t token, size_t end) {
    const Pass *pass = ((const Job *)argument)->pass;
    const Matrix *table = &pass->model->embedding;
    for (; token < end; token++)
        for (size_t group = 0; group < table->groups; group++) {
            float *to = pass->residual.values + token * pass->residual.stride + group * GROUP;
            Floats values[GROUP_VECTORS];
            load_row(table, (size_t)pass->tokens[token], group, to);
            EACH(index, GROUP_VECTORS) values[index] = load(to + index * LANES);
            rotate(values, table->rotation);
            EACH(index, GROUP_VECTORS)
                store(to + index * LANES, values[index] * load(table->gains + group * GROUP + index * LANES));
        }
}
