#include <arm_neon.h>
#include <string.h>

#define KERNELS neon_kernels
#define NAME "neon-dotprod"
#define LANES 4
#define ACCUMULATORS 24
#define BLOCK 4
#define SIGNED_CODES true
#define STEPS_IN_RUN(bits) 16
#include "types.h"

INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
INLINE Floats larger(Floats a, Floats b) { return vmaxnmq_f32(a, b); }
INLINE Floats smaller(Floats a, Floats b) { return vminnmq_f32(a, b); }
INLINE Ints nearest(Floats a) { return vcvtnq_s32_f32(a); }
INLINE Floats load_halves(const Half *from) { return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from))); }
INLINE void store_words(int16_t *to, Ints a) { vst1_s16(to, vqmovn_s32(a)); }
INLINE Floats swap_lanes(Floats a, int distance) { return distance == 2 ? vextq_f32(a, a, 2) : vrev64q_f32(a); }

INLINE void store_bytes(int8_t *to, Ints a) {
    int16x4_t words = vqmovn_s32(a);
    int8x8_t bytes = vqmovn_s16(vcombine_s16(words, words));
    memcpy(to, &bytes, LANES);
}

INLINE uint32_t start_run(uint32_t low, uint32_t high, int run, int bits) { return low + high; }
INLINE Ints dot(Ints run, Ints codes, Ints inputs) { return vdotq_s32(run, (int8x16_t)codes, (int8x16_t)inputs); }
INLINE void keep_run(Ints kept[2], Ints sums, int run) { kept[0] = sums; }
INLINE Ints widen(const Ints kept[2], int bits) { return kept[0]; }
INLINE Ints dot_words(Ints sums, Ints a, Ints b) {
    int16x8_t apart = vcombine_s16(vmovn_s32(a), vshrn_n_s32(a, 16)), pair = (int16x8_t)b;
    return vmlal_laneq_s16(vmlal_laneq_s16(sums, vget_low_s16(apart), pair, 0), vget_high_s16(apart), pair, 1);
}

#include "../math/all.h"
