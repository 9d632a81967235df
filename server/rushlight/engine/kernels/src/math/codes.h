/* Reads a tile's codes. A step is four columns of its 16 rows, and a plane is 64 bytes.

   At 8 bits, plane n is step n. With fewer, planes 0 to 7 hold the low four bits of two steps each, and the
   planes after them the fifth bits of eight steps, or the fifth and sixth of four; earlier steps lie lower. */
#pragma once

#include "vectors.h"

enum { STEPS = GROUP / 4, PLANE = 4 * TILE };

INLINE size_t group_bytes(int bits) { return (size_t)(2 * bits * PLANE); }

INLINE Ints load_codes(const uint8_t *group, int step, int part, int bits) {
    group += part * 4 * LANES;
    if (bits == 8) return (Ints)load(group + step * PLANE);
    Bits low = (Bits)load(group + step / 2 * PLANE) >> step % 2 * 4 & 0x0f0f0f0f;
    if (bits == 4) return (Ints)low;
    const int extra = bits - 4, shift = step * extra % 8;
    Bits high = (Bits)load(group + (STEPS / 2 + step * extra / 8) * PLANE);
    high = shift < 4 ? high << (4 - shift) : high >> (shift - 4);
    return (Ints)(low | (high & (extra == 1 ? 0x10101010u : 0x30303030u)));
}

/* Where a token's input to the first group is. The next group's is BLOCK further on. */
INLINE Rounded *rounded_input(const Job *job, size_t token) {
    return job->pass->rounded + token / BLOCK * BLOCK * job->matrix->groups + token % BLOCK;
}
