#include <immintrin.h>

#define KERNELS avx512_vnni_kernels
#define NAME "avx512-vnni"
#define LANES 16
#define ACCUMULATORS 24
#define BLOCK 16
#define SIGNED_CODES false
#define STEPS_IN_RUN(bits) 16
#include "types.h"

INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
INLINE Floats larger(Floats a, Floats b) { return _mm512_max_ps(a, b); }
INLINE Floats smaller(Floats a, Floats b) { return _mm512_min_ps(a, b); }
INLINE Ints nearest(Floats a) { return (Ints)_mm512_cvtps_epi32(a); }
INLINE Floats load_halves(const Half *from) { return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from)); }
INLINE void store_words(int16_t *to, Ints a) { _mm256_storeu_si256((void *)to, _mm512_cvtsepi32_epi16((__m512i)a)); }
INLINE void store_bytes(int8_t *to, Ints a) { _mm_storeu_si128((void *)to, _mm512_cvtsepi32_epi8((__m512i)a)); }

INLINE Floats swap_lanes(Floats a, int distance) {
    Ints lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return _mm512_permutexvar_ps((__m512i)(lanes ^ distance), a);
}

INLINE uint32_t start_run(uint32_t low, uint32_t high, int run, int bits) { return low + high; }
INLINE Ints dot(Ints run, Ints codes, Ints inputs) {
    return (Ints)_mm512_dpbusd_epi32((__m512i)run, (__m512i)codes, (__m512i)inputs);
}
INLINE void keep_run(Ints kept[2], Ints sums, int run) { kept[0] = sums; }
INLINE Ints widen(const Ints kept[2], int bits) { return kept[0]; }
INLINE Ints dot_words(Ints sums, Ints a, Ints b) {
    return (Ints)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}

#include "../math/all.h"
