/* Stands in for the compiler's header, on any processor. */
#pragma once
#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/cast.h>
#include <simde/x86/avx512/cvts.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/dpwssd.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/permutexvar.h>
#include <simde/x86/f16c.h>
#include <simde/x86/fma.h>

#include "lanes.h"

/* SIMDe 0.7.4 lacks some of these, and rounds a fused multiplication twice. */
#undef _mm256_dpbusd_avx_epi32
#undef _mm256_dpwssd_avx_epi32
#undef _mm256_fmadd_ps
#undef _mm512_fmadd_ps
#undef _mm512_cvtps_epi32
#undef _mm512_cvtph_ps

typedef int32_t Int32x16 __attribute__((vector_size(64)));
typedef _Float16 Float16x16 __attribute__((vector_size(32)));

#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32
#define _mm256_fmadd_ps(a, b, c) LANE_BY_LANE(__m256, fmaf(a[i], b[i], c[i]))
#define _mm512_fmadd_ps(a, b, c) LANE_BY_LANE(__m512, fmaf(a[i], b[i], c[i]))
#define _mm512_cvtps_epi32(a) LANE_BY_LANE(Int32x16, (int32_t)lrintf(a[i]))
#define _mm512_cvtph_ps(a) __builtin_convertvector((Float16x16)(a), __m512)
