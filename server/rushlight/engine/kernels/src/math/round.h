/* Makes a matrix's input: scales it, rotates it, and rounds each group of each token to 8 bits. */
#pragma once

#include "codes.h"
#include "summary.h"

/* Adds to each column the one `distance` away. */
INLINE void fold(Floats group[GROUP_VECTORS], int distance) {
    const int apart = distance / LANES;
    EACH(index, GROUP_VECTORS) {
        if (!apart) group[index] += swap_lanes(group[index], distance);
        else if (!(index & apart)) group[index] = group[index | apart] = group[index] + group[index | apart];
    }
}

/* Over the columns that share half a lane for four steps: 0, 1, 4, 5, 8, 9, 12 and 13, and so on. */
INLINE void fold_half_lanes(Floats group[GROUP_VECTORS]) {
    fold(group, 1);
    fold(group, 4);
    fold(group, 8);
}

/* The value that becomes 127. For AVX2's sums to fit in 16 bits, two neighbouring codes must add up to at most
   128, and the magnitudes in half a lane to at most 255, once each has been rounded. */
INLINE float full_scale(const Floats values[GROUP_VECTORS]) {
    Floats peaks = splat(1e-20f), totals[GROUP_VECTORS];
    EACH(index, GROUP_VECTORS) {
        Floats pairs = values[index] + swap_lanes(values[index], 1);
        totals[index] = magnitude(values[index]);
        peaks = larger(larger(totals[index], magnitude(pairs)), peaks);
    }
    fold_half_lanes(totals);
    EACH(index, GROUP_VECTORS) peaks = larger(totals[index] * (127.0f / 251), peaks);
    return largest_lane(peaks);
}

INLINE void write_starts(Floats codes[GROUP_VECTORS], int bits, Rounded *to) {
    float middle = SIGNED_CODES && bits == 8 ? 0 : (float)(1 << (bits - 1));
    fold_half_lanes(codes);
    if (STEPS_IN_RUN(bits) == STEPS) {
        fold(codes, 16);
        fold(codes, 32);
    }
    EACH(run, MAX_RUNS) {
        Bits offsets = (Bits)nearest(codes[run * PARTS] * -middle);
        to->starts[run] = (int32_t)start_run(offsets[0], offsets[2], run, bits);
    }
}

INLINE void round_group(const Matrix *matrix, size_t group, Floats values[GROUP_VECTORS], float factor,
                        Rounded *to) {
    EACH(index, GROUP_VECTORS) values[index] *= load(matrix->gains + group * GROUP + index * LANES);
    rotate(values, matrix->rotation);
    float peak = full_scale(values);
    EACH(index, GROUP_VECTORS) {
        Ints codes = nearest(values[index] * (127 / peak));
        store_bytes(to->codes + index * LANES, codes);
        values[index] = to_floats(codes);
    }
    to->scale = peak * (factor / 127);
    write_starts(values, matrix->bits, to);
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

/* The gates become their SiLU times `up`. */
INLINE void apply_gates(float *gates, const float *up) {
    Floats small[POWERS_AT_ONCE], gated[POWERS_AT_ONCE];
    EACH(index, POWERS_AT_ONCE) small[index] = magnitude(load(gates + index * LANES)) * -LOG2_E;
    powers_of_two(small, POWERS_AT_ONCE);
    EACH(index, POWERS_AT_ONCE) {
        Floats gate = load(gates + index * LANES);
        Floats silu = gate * choose(gate < splat(0), small[index], splat(1)) / (1 + small[index]);
        gated[index] = silu * load(up + index * LANES);
    }
    EACH(index, POWERS_AT_ONCE) store(gates + index * LANES, gated[index]);
}

static void round_gated(const void *argument, size_t token, size_t end) {
    const Job *job = argument;
    size_t size = job->matrix->columns;
    for (; token < end; token++) {
        float *gate = job->pass->projected.values + token * job->pass->projected.stride;
        /* Past `size`, the last vectors spoil `up` values that are already used, and then gains are zero. */
        for (size_t at = 0; at < size; at += POWERS_AT_ONCE * LANES) apply_gates(gate + at, gate + size + at);
        round_row(job, token, gate, 1);
    }
}
