/* Chooses the instruction set. This file, like all outside simd/, is compiled for any processor. */
#include "kernels.h"

#if defined(__x86_64__)
#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };

static bool has_bits(unsigned leaf, unsigned subleaf, int word, unsigned bits) {
    unsigned words[4];
    return __get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX], &words[EDX]) &&
           (words[word] & bits) == bits;
}

/* Whether the operating system saves these registers when it switches threads. */
static bool saves(unsigned registers) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (low & registers) == registers;
}

const Kernels *best_kernels(void) {
    enum { YMM = 0x06, ZMM = 0xe6, AVX_VNNI = 1 << 4 };
    if (!has_bits(1, 0, ECX, bit_OSXSAVE | bit_FMA | bit_F16C) || !has_bits(7, 0, EBX, bit_AVX2) || !saves(YMM))
        return NULL;
    if (has_bits(7, 0, EBX, bit_AVX512F | bit_AVX512BW) && has_bits(7, 0, ECX, bit_AVX512VNNI) && saves(ZMM))
        return &avx512_vnni_kernels;
    return has_bits(7, 1, EAX, AVX_VNNI) ? &avx_vnni_kernels : &avx2_kernels;
}

#elif defined(__APPLE__)
const Kernels *best_kernels(void) { return &neon_kernels; }

#elif defined(_WIN32)
#include <windows.h>

const Kernels *best_kernels(void) {
    return IsProcessorFeaturePresent(PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE) ? &neon_kernels : NULL;
}

#else
#include <sys/auxv.h>

const Kernels *best_kernels(void) { return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? &neon_kernels : NULL; }
#endif

/* Measured on AMD's. Not on Intel's, where such a prefetch skips the second cache, and so may be slower. */
bool gains_by_streaming(void) {
#ifdef __x86_64__
    unsigned words[4];
    return __get_cpuid(0, &words[EAX], &words[EBX], &words[ECX], &words[EDX]) && words[EBX] == signature_AMD_ebx;
#else
    return false;
#endif
}
