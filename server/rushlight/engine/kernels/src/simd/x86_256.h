/* What AVX2 and AVX-VNNI have in common. */
#pragma once

#include <immintrin.h>

#define LANES 8
#define ACCUMULATORS 12
#include "types.h"

INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
INLINE Floats smaller(Floats a, Floats b) { return _mm256_min_ps(a, b); }
INLINE Ints nearest(Floats a) { return (Ints)_mm256_cvtps_epi32(a); }
INLINE Floats load_halves(const Half *from) { return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from)); }

INLINE __m128i to_words(Ints a) {
    return _mm_packs_epi32(_mm256_castsi256_si128((__m256i)a), _mm256_extracti128_si256((__m256i)a, 1));
}
INLINE void store_words(int16_t *to, Ints a) { _mm_storeu_si128((void *)to, to_words(a)); }
INLINE void store_bytes(int8_t *to, Ints a) { _mm_storel_epi64((void *)to, _mm_packs_epi16(to_words(a), to_words(a))); }

INLINE Floats swap_lanes(Floats a, int distance) {
    if (distance == 4) return _mm256_permute2f128_ps(a, a, 1);
    return distance == 2 ? _mm256_permute_ps(a, 0x4e) : _mm256_permute_ps(a, 0xb1);
}
