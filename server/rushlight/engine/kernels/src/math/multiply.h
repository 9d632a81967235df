/* Multiplies tiles of weights by blocks of tokens. Each row has a lane, so no sum crosses lanes. */
#pragma once

#include "codes.h"

/* How many bytes ahead to prefetch, and for how many steps at once. */
enum { CODES_AHEAD = 1024, SCALES_AHEAD = 256, PAGE_AHEAD = 8192, BURST_STEPS = 4 };

/* Where to prefetch, and how far to move on for each plane that is read. */
typedef struct {
    uintptr_t address;
    size_t pace;
    bool streams;
} Lookahead;

INLINE void add_step(Ints runs[BLOCK][PARTS], const uint8_t *group, const Rounded *inputs, int step, int bits,
                     int tokens) {
    Ints codes[PARTS];
    EACH(part, PARTS) {
        codes[part] = load_codes(group, step, part, bits);
        if (SIGNED_CODES && bits == 8) codes[part] ^= (int32_t)0x80808080;
    }
    EACH(token, tokens) {
        Ints four = splat_four_bytes(inputs[token].codes + 4 * step);
        EACH(part, PARTS) {
            runs[token][part] = dot(runs[token][part], codes[part], four);
            SETTLE(runs[token][part]);
        }
    }
}

/* The products of one group of codes, as `keep_run` leaves them for `widen`. */
INLINE void sum_group(Ints runs[BLOCK][PARTS][2], const uint8_t *group, const Rounded *inputs,
                      Lookahead *ahead, int bits, int tokens) {
    const int steps = STEPS_IN_RUN(bits);
    EACH(run, STEPS / steps) {
        /* With few registers, the compiler would rather keep finished runs than the codes, which are used far more. */
        if (run && tokens == BLOCK) __asm__("" : "+m"(*(Ints(*)[BLOCK][PARTS][2])runs));
        Ints sums[BLOCK][PARTS];
        EACH(token, tokens) EACH(part, PARTS) sums[token][part] = splat_four_bytes(&inputs[token].starts[run]);
        EACH(index, steps) {
            const int step = run * steps + index;
            if (step % BURST_STEPS == 0) {
                const int planes = (step + BURST_STEPS) * bits / 8 - step * bits / 8;
                prefetch_lines(ahead->address, ahead->pace, planes, ahead->streams);
                ahead->address += planes * ahead->pace;
            }
            add_step(sums, group, inputs, step, bits, tokens);
        }
        EACH(token, tokens) EACH(part, PARTS) keep_run(runs[token][part], sums[token][part], run);
    }
}

INLINE void multiply_block(const Job *job, size_t tile, size_t first, Lookahead *ahead, int bits, int tokens) {
    const Matrix *matrix = job->matrix;
    const Rounded *inputs = rounded_input(job, first);
    float *output = job->output.values + first * job->output.stride + tile * TILE;
    /* Each token's results go to a line of their own, which another core may hold. */
    EACH(token, tokens) __builtin_prefetch(output + (size_t)token * job->output.stride, 1);
    Floats totals[BLOCK][PARTS];
    EACH(token, tokens) EACH(part, PARTS) totals[token][part] = (Floats){0};
    for (size_t group = tile * matrix->groups, end = group + matrix->groups; group < end; group++, inputs += BLOCK) {
        Ints runs[BLOCK][PARTS][2];
        if (bits < 8) prefetch_lines((uintptr_t)(matrix->group_scales + group * TILE) + SCALES_AHEAD, 0, 1, false);
        /* A page's first line also waits for the page's address, so it is asked for sooner. */
        if (tokens < BLOCK && group % 4 == 0) prefetch_lines(ahead->address + PAGE_AHEAD, 0, 1, ahead->streams);
        sum_group(runs, matrix->codes + group * group_bytes(bits), inputs, ahead, bits, tokens);
        EACH(token, tokens) EACH(part, PARTS) {
            Floats scales = splat(inputs[token].scale);
            if (bits < 8) scales *= load_halves(matrix->group_scales + group * TILE + part * LANES);
            Floats sums = to_floats(widen(runs[token][part], bits));
            totals[token][part] = multiply_add(sums, scales, totals[token][part]);
        }
    }
    EACH(token, tokens) EACH(part, PARTS) {
        float *to = output + (size_t)token * job->output.stride + part * LANES;
        Floats product = totals[token][part] * load(matrix->row_scales + tile * TILE + part * LANES);
        store(to, job->adds ? load(to) + product : product);
    }
}

INLINE void multiply_tiles(const Job *job, size_t tile, size_t end, int bits) {
    size_t tile_bytes = job->matrix->groups * group_bytes(bits), blocks = divide_up(job->count, BLOCK);
    for (; tile < end; tile++) {
        /* A tile that several blocks read is in the cache after the first, so they fetch the next between them. */
        uintptr_t codes = (uintptr_t)job->matrix->codes + tile * tile_bytes;
        Lookahead ahead = blocks > 1 ? (Lookahead){codes + tile_bytes, divide_up(PLANE, blocks), false}
                                     : (Lookahead){codes + CODES_AHEAD, PLANE, job->pass->streams};
        prefetch_lines((uintptr_t)(job->matrix->row_scales + (tile + 1) * TILE), 0, 1, false);
        size_t token = 0;
        for (; job->count - token >= BLOCK; token += BLOCK) multiply_block(job, tile, token, &ahead, bits, BLOCK);
        for (; BLOCK > 4 && job->count - token >= 4; token += 4) multiply_block(job, tile, token, &ahead, bits, 4);
        if (job->count - token == 3) multiply_block(job, tile, token, &ahead, bits, 3);
        if (job->count - token == 2) multiply_block(job, tile, token, &ahead, bits, 2);
        if (job->count - token == 1) multiply_block(job, tile, token, &ahead, bits, 1);
    }
}

static void multiply(const void *argument, size_t tile, size_t end) {
    const Job *job = argument;
    switch (job->matrix->bits) {
        case 4: multiply_tiles(job, tile, end, 4); break;
        case 5: multiply_tiles(job, tile, end, 5); break;
        case 6: multiply_tiles(job, tile, end, 6); break;
        default: multiply_tiles(job, tile, end, 8);
    }
}
