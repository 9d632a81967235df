#include "x86_256.h"

#define KERNELS avx_vnni_kernels
#define NAME "avx-vnni"
#define BLOCK 5
#define SIGNED_CODES false
#define STEPS_IN_RUN(bits) 16

INLINE uint32_t start_run(uint32_t low, uint32_t high, int run, int bits) { return low + high; }
INLINE Ints dot(Ints run, Ints codes, Ints inputs) {
    return (Ints)_mm256_dpbusd_avx_epi32((__m256i)run, (__m256i)codes, (__m256i)inputs);
}
INLINE void keep_run(Ints kept[2], Ints sums, int run) { kept[0] = sums; }
INLINE Ints widen(const Ints kept[2], int bits) { return kept[0]; }
INLINE Ints dot_words(Ints sums, Ints a, Ints b) {
    return (Ints)_mm256_dpwssd_avx_epi32((__m256i)sums, (__m256i)a, (__m256i)b);
}

#include "../math/all.h"
