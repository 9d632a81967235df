/* Makes a matrix's input: scales it, rotates it, and rounds each group of each token to 8 bits. */
#pragma once

#include "codes.h"
#include "summary.h"

INLINE void round_group(const Matrix *matrix, size_t group, Floats values[GROUP_VECTORS], float factor,
                        Rounded *to) {
    EACH(index, GROUP_VECTORS) values[index] *= load(matrix->gains + group * GROUP + index * LANES);
    rotate(values, matrix->rotation);
    /* AVX2 adds neighbouring products in 16 bits, so the scale leaves room for the sums of neighbours. */
    Floats peaks = splat(1e-20f), sums = {0};
    EACH(index, GROUP_VECTORS) {
        Floats pairs = values[index] + swap_lanes(values[index], 1);
        peaks = larger(larger(magnitude(values[index]), magnitude(pairs)), peaks);
    }
    float peak = largest_lane(peaks);
    EACH(index, GROUP_VECTORS) {
        Ints codes = nearest(values[index] * (127 / peak));
        store_bytes(to->codes + index * LANES, codes);
        sums += to_floats(codes);
    }
    float middle = SIGNED_CODES && matrix->bits == 8 ? 0 : (float)(1 << (matrix->bits - 1));
    to->scale = peak * (factor / 127);
    to->offset = nearest(splat(-middle * sum_lanes(sums)))[0];
}

static void round_row(const Job *job, size_t token, const float *row, float factor) {
    Rounded *to = rounded_input(job, token);
    for (size_t group = 0; group < job->matrix->groups; group++, row += GROUP, to += BLOCK) {
        Floats values[GROUP_VECTORS];
        EACH(index, GROUP_VECTORS) values[index] = load(row + index * LANES);
        round_group(job->matrix, group, values, factor, to);
    }
}

/* The norm's weights are among the matrix's gains. */
static void round_normed(const void *argument, size_t token, size_t end) {
    const Job *job = argument;
    const Pass *pass = job->pass;
    for (; token < end; token++) {
        const float *row = pass->residual.values + (job->first + token) * pass->residual.stride;
        round_row(job, token, row, norm_factor(row, pass->model->hidden_size, pass->model->epsilon));
    }
}

static void round_attended(const void *argument, size_t token, size_t end) {
    const Job *job = argument;
    for (; token < end; token++) {
        float *row = job->pass->staged.values + token * job->pass->staged.stride;
        finish_summaries(job, token, row);
        round_row(job, token, row, 1);
    }
}

INLINE Floats silu(Floats x) {
    Floats small = exponential(-magnitude(x));
    return x * choose(x < splat(0), small, splat(1)) / (1 + small);
}

static void round_gated(const void *argument, size_t token, size_t end) {
    const Job *job = argument;
    size_t size = job->matrix->columns;
    for (; token < end; token++) {
        float *gate = job->pass->projected.values + token * job->pass->projected.stride;
        /* Past `size`, the last vector spoils `up` values that are already used, and then gains are zero. */
        for (size_t at = 0; at < size; at += LANES) store(gate + at, silu(load(gate + at)) * load(gate + size + at));
        round_row(job, token, gate, 1);
    }
}
