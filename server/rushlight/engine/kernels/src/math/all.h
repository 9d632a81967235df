/* The kernels, compiled once for each instruction set. A file in simd/ defines the following, then includes this.

   LANES, ACCUMULATORS    the 32-bit numbers in a vector, and the vectors that can stay in registers
   BLOCK                  the tokens to multiply at once
   start_run(low, high)   a lane's first value, from what to add to its low and its high two bytes' products
   dot(run, codes, x)     adds to each lane the products of its four bytes; x is signed, codes if SIGNED_CODES
   keep_run(kept, run, n) sets aside a group's nth run, of STEPS_IN_RUN(bits) such additions
   widen(kept, bits)      turns a group's runs into 32-bit sums
   dot_words(sum, a, b)   adds to each lane the products of its two signed halves; b is the same in every lane
   swap_lanes(a, d)       exchanges lanes i and i ^ d
   larger(a, b)           and smaller; b if a is not a number
   multiply_add, nearest, load_halves, store_words, store_bytes

   Every sum of floats is taken in an order that depends on neither the pass, the threads nor LANES, so that
   results are the same to the bit. */
#include "attend.h"
#include "embed.h"
#include "multiply.h"
#include "remember.h"
#include "round.h"

_Static_assert(BLOCK <= MAX_BLOCK, "The rounded inputs have no room for a larger block.");

const Kernels KERNELS = {NAME, embed, round_normed, round_attended, round_gated, multiply, remember, attend};
