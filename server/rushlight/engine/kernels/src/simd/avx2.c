#include "x86_256.h"

#define KERNELS avx2_kernels
#define NAME "avx2"
#define BLOCK 4
#define SIGNED_CODES false

/* A run is summed in the two 16-bit halves of a lane. It may wrap on the way, but round.h makes its end fit. */
#define STEPS_IN_RUN(bits) ((bits) == 8 ? 4 : 16)

INLINE uint32_t start_run(uint32_t low, uint32_t high, int run, int bits) {
    uint32_t bias = bits < 8 ? 0 : run ? 0x8000 : 0x8000 - 2; /* Averages are unsigned, and round up. */
    return ((low + bias) & 0xffff) | (high + bias) << 16;
}
INLINE Ints dot(Ints run, Ints codes, Ints inputs) {
    return (Ints)_mm256_add_epi16((__m256i)run, _mm256_maddubs_epi16((__m256i)codes, (__m256i)inputs));
}
/* Widening takes the multiplier, so four runs are averaged first. That errs 2% as much as rounding the inputs. */
INLINE void keep_run(Ints kept[2], Ints sums, int run) {
    kept[run / 2] = run % 2 ? (Ints)_mm256_avg_epu16((__m256i)kept[run / 2], (__m256i)sums) : sums;
}
INLINE Ints widen(const Ints kept[2], int bits) {
    if (bits < 8) return (Ints)_mm256_madd_epi16((__m256i)kept[0], _mm256_set1_epi16(1));
    __m256i mean = _mm256_avg_epu16((__m256i)kept[0], (__m256i)kept[1]);
    return (Ints)_mm256_madd_epi16(_mm256_xor_si256(mean, _mm256_set1_epi16(INT16_MIN)), _mm256_set1_epi16(4));
}
INLINE Ints dot_words(Ints sums, Ints a, Ints b) {
    return (Ints)_mm256_add_epi32((__m256i)sums, _mm256_madd_epi16((__m256i)a, (__m256i)b));
}

#include "../math/all.h"
