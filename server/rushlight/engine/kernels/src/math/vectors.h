/* Arithmetic that the kernels share. */
#pragma once

#include <math.h>
#include <string.h>

enum { PARTS = TILE / LANES, GROUP_VECTORS = GROUP / LANES, LINE = 64 };

typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));

/* A loop whose bounds are known once its function is inlined, and whose arrays should become registers. */
#ifndef __OPTIMIZE__
#define UNROLL
#elif defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif
#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)

/* Keeps the compiler from putting off a vector's arithmetic, which would spill or chain its terms. */
#if defined(__OPTIMIZE__) && defined(__AVX2__) && (LANES == 8 || defined(__AVX512F__))
#define SETTLE(vector) __asm__("" : "+v"(vector))
#else
#define SETTLE(vector) (void)0
#endif

INLINE Floats splat(float value) { return value - (Floats){0}; }
INLINE Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }
INLINE Floats magnitude(Floats values) { return (Floats)((Ints)values & INT32_MAX); }
INLINE Floats choose(Ints mask, Floats yes, Floats no) { return (Floats)((mask & (Ints)yes) | (~mask & (Ints)no)); }
INLINE void store(float *to, Floats values) { memcpy(to, &values, sizeof values); }

INLINE Floats load(const void *from) {
    Floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

INLINE Ints splat_four_bytes(const void *from) {
    int32_t four;
    memcpy(&four, from, sizeof four);
    return four + (Ints){0};
}

INLINE Ints lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (Ints)load(numbers);
}

/* By number, since the address may lie beyond its array. What `streams` displaces nothing from the caches. */
INLINE void prefetch_lines(uintptr_t address, size_t pace, int count, bool streams) {
    if (streams) EACH(line, count) __builtin_prefetch((const void *)(address + line * pace), 0, 0);
    else EACH(line, count) __builtin_prefetch((const void *)(address + line * pace));
}

INLINE void round_words(int16_t *to, const float *values, size_t count, float scale) {
    for (size_t at = 0; at < count; at += LANES) store_words(to + at, nearest(load(values + at) * (1 / scale)));
}

INLINE float largest_lane(Floats values) {
    EACH(stage, __builtin_ctz(LANES)) values = larger(values, swap_lanes(values, 1 << stage));
    return values[0];
}

INLINE float sum_lanes(Floats values) {
    EACH(stage, __builtin_ctz(LANES)) values += swap_lanes(values, LANES / 2 >> stage);
    return values[0];
}

/* Halves are added to halves, whether they are vectors or lanes. */
INLINE float sum_tile(Floats parts[PARTS]) {
    for (int half = PARTS / 2; half; half /= 2)
        for (int part = 0; part < half; part++) parts[part] += parts[part + half];
    return sum_lanes(parts[0]);
}

#define LOG2_E 1.44269504f

/* One power is a long chain of dependent operations, so several take each of them in turn. */
enum { POWERS_AT_ONCE = 4 };

/* For x <= 0, within 4e-6. Under 2^-56 it is zero, which keeps slow subnormal numbers out of later products. */
INLINE void powers_of_two(Floats *x, int count) {
    static const float terms[] = {0.00960046f, 0.05591731f, 0.24023719f, 0.69312194f, 1};
    Floats shifted[POWERS_AT_ONCE], rest[POWERS_AT_ONCE], series[POWERS_AT_ONCE];
    EACH(index, count) {
        shifted[index] = x[index] + 0x1.8p23f; /* This leaves the nearest integer in the low bits. */
        rest[index] = x[index] - (shifted[index] - 0x1.8p23f);
        series[index] = splat(terms[0]);
        SETTLE(rest[index]);
    }
    EACH(term, 4) EACH(index, count) {
        series[index] = multiply_add(series[index], rest[index], splat(terms[term + 1]));
        SETTLE(series[index]);
    }
    EACH(index, count)
        x[index] = (Floats)(((Bits)series[index] + ((Bits)shifted[index] << 23)) & (Bits)(x[index] > splat(-56)));
}

/* Zeros must follow `values`, up to a multiple of TILE. */
INLINE float sum_squares(const float *values, size_t count) {
    Floats squares[PARTS] = {0};
    for (size_t at = 0; at < count; at += TILE) EACH(part, PARTS) {
        Floats some = load(values + at + part * LANES);
        squares[part] = multiply_add(some, some, squares[part]);
    }
    return sum_tile(squares);
}

/* What RMS normalisation multiplies by. */
INLINE float norm_factor(const float *values, size_t count, float epsilon) {
    return 1 / sqrtf(sum_squares(values, count) / (float)count + epsilon);
}

/* The Walsh-Hadamard transform of each `size` columns of a group, unscaled. */
INLINE void rotate(Floats group[GROUP_VECTORS], size_t size) {
    EACH(stage, __builtin_ctz(GROUP)) {
        const int distance = 1 << stage, apart = distance / LANES;
        if ((size_t)distance >= size) continue;
        Floats signs = choose((lane_numbers() & distance) == 0, splat(1), splat(-1));
        EACH(index, GROUP_VECTORS) {
            Floats own = group[index];
            if (!apart) {
                group[index] = multiply_add(own, signs, swap_lanes(own, distance));
            } else if (!(index & apart)) {
                group[index] = own + group[index | apart];
                group[index | apart] = own - group[index | apart];
            }
        }
    }
}
