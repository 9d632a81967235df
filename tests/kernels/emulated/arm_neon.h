/* Stands in for the compiler's header, on any processor. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/arm/neon.h>

#include "lanes.h"

/* SIMDe 0.7.4 lacks the first, and rounds the second twice. */
#undef vcvtnq_s32_f32
#undef vfmaq_f32
#define vcvtnq_s32_f32(a) LANE_BY_LANE(int32x4_t, (int32_t)lrintf(a[i]))
#define vfmaq_f32(c, a, b) LANE_BY_LANE(float32x4_t, fmaf(a[i], b[i], c[i]))
