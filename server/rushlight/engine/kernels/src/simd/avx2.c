#include "x86_256.h"

#define KERNELS avx2_kernels
#define NAME "avx2"
#define BLOCK 4
#define SIGNED_CODES false

/* A run is summed in the two 16-bit halves of a lane. It may wrap on the way, but round.h makes its end fit. */
#define STEPS_IN_RUN(bits) ((bits) == 8 ? 4 : 16)

INLINE uint32_t start_run(uint32_t low, uint32_t high) { return (low & 0xffff) | high << 16; }
INLINE Ints dot(Ints run, Ints codes, Ints inputs) {
    return (Ints)_mm256_add_epi16((__m256i)run, _mm256_maddubs_epi16((__m256i)codes, (__m256i)inputs));
}
INLINE Ints widen(Ints run) { return (Ints)_mm256_madd_epi16((__m256i)run, _mm256_set1_epi16(1)); }
INLINE Ints dot_words(Ints sums, Ints a, Ints b) {
    return (Ints)_mm256_add_epi32((__m256i)sums, _mm256_madd_epi16((__m256i)a, (__m256i)b));
}

#include "../math/all.h"
