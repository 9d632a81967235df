/* Reads memory as fast as one core can: two runs at once, prefetched with or without the caches. */
#include <stddef.h>
#include <stdint.h>

typedef uint64_t Words __attribute__((vector_size(32), aligned(8)));

uint64_t read_all(const char *memory, size_t bytes, int streams) {
    Words seen[2] = {{0}};
    for (size_t at = 0, half = bytes / 2; at + 64 <= half; at += 64)
        for (int run = 0; run < 2; run++) {
            const Words *line = (const Words *)(memory + run * half + at);
            if (streams) __builtin_prefetch((const void *)((uintptr_t)line + 1024), 0, 0);
            else __builtin_prefetch((const void *)((uintptr_t)line + 1024));
            seen[run] ^= line[0] ^ line[1];
        }
    seen[0] ^= seen[1];
    return seen[0][0] ^ seen[0][1] ^ seen[0][2] ^ seen[0][3];
}
