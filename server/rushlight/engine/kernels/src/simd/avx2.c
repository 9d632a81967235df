#include "x86_256.h"

#define KERNELS avx2_kernels
#define NAME "avx2"
#define BLOCK 4
#define SIGNED_CODES false

/* Products are summed in 16 bits. A pair of them reaches 128 * (2^bits - 1), so this many pairs fit. */
#define STEPS_IN_RUN(bits) (256 >> (bits))

INLINE Ints dot(Ints run, Ints codes, Ints inputs) {
    return (Ints)_mm256_add_epi16((__m256i)run, _mm256_maddubs_epi16((__m256i)codes, (__m256i)inputs));
}
INLINE Ints widen(Ints run) { return (Ints)_mm256_madd_epi16((__m256i)run, _mm256_set1_epi16(1)); }

#include "../math/all.h"
