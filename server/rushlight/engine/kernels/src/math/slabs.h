/* Multiplies a few rows of 16-bit integers by the cache's keys or values, exactly. */
#pragma once

#include "vectors.h"

enum { MAX_ROWS = 6, MAX_SLABS = 4, CACHE_PREFETCH_BYTES = 8192 };

/* result[rows][slab_count * TILE] = left[rows][depth] times slabs of [depth / 2][TILE][2]. */
typedef struct {
    const int16_t *left, *slabs;
    float *result; /* It holds integers, where floats will take their place. */
    size_t left_stride, result_stride, depth, slab_size, slab_count;
    bool adds, streams;
} Product;

INLINE void multiply_slabs(const Product *product, size_t first, int rows, int slabs) {
    const int16_t *right = product->slabs + first * product->slab_size;
    uintptr_t ahead = (uintptr_t)right + CACHE_PREFETCH_BYTES;
    Ints sums[MAX_ROWS][MAX_SLABS * PARTS];
    float *result = product->result + first * TILE;
    EACH(row, rows) EACH(part, slabs * PARTS)
        sums[row][part] = product->adds ? (Ints)load(result + row * product->result_stride + part * LANES) : (Ints){0};
    for (size_t at = 0; at < product->depth; at += 2, right += 2 * TILE, ahead += slabs * LINE) {
        prefetch_lines(ahead, LINE, slabs, product->streams);
        Ints columns[MAX_SLABS * PARTS], factors[MAX_ROWS];
        /* Whichever are fewer wait in registers. */
        const bool by_row = rows >= slabs * PARTS;
        const int outers = by_row ? rows : slabs * PARTS, inners = by_row ? slabs * PARTS : rows;
        EACH(outer, outers) EACH(inner, inners) {
            const int row = by_row ? outer : inner, part = by_row ? inner : outer;
            if (!row) columns[part] = (Ints)load(right + part / PARTS * product->slab_size + part % PARTS * 2 * LANES);
            if (!part) factors[row] = splat_four_bytes(product->left + row * product->left_stride + at);
            sums[row][part] = dot_words(sums[row][part], columns[part], factors[row]);
            SETTLE(sums[row][part]);
        }
    }
    EACH(row, rows) EACH(part, slabs * PARTS)
        store(result + row * product->result_stride + part * LANES, (Floats)sums[row][part]);
}

INLINE void multiply_rows(const Product *product, int rows) {
    const int room = ACCUMULATORS / (rows * PARTS), widest = room >= 4 ? 4 : room >= 2 ? 2 : 1;
    size_t slab = 0;
    for (; slab + widest <= product->slab_count; slab += widest) multiply_slabs(product, slab, rows, widest);
    for (; widest > 1 && slab < product->slab_count; slab++) multiply_slabs(product, slab, rows, 1);
}

static void multiply_cache(Product product, size_t rows) {
    switch (rows) {
        case 1: multiply_rows(&product, 1); break;
        case 2: multiply_rows(&product, 2); break;
        case 3: multiply_rows(&product, 3); break;
        case 4: multiply_rows(&product, 4); break;
        case 5: multiply_rows(&product, 5); break;
        default: multiply_rows(&product, MAX_ROWS);
    }
}
