/* Vectors of LANES numbers, on which C's own operators work. */
#pragma once

#include "../kernels.h"

#define INLINE static inline __attribute__((always_inline))

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));
