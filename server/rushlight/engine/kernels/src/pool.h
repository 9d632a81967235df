/* Runs a list of steps in order, sharing out the units of each among threads. */
#pragma once

#include <stddef.h>

typedef struct Pool Pool;
typedef void Task(const void *job, size_t first_unit, size_t end_unit);

typedef struct {
    const unsigned char *start;
    size_t bytes;
} Extent;

typedef struct {
    Task *task;
    const void *job;
    size_t units;    /* From 1 to 2^32 - 1. */
    Extent upcoming; /* What the units of a step soon after this one read, in their order. May be empty. */
} Step;

/* `threads` counts the caller's. If the system refuses some, the rest do the work. */
Pool *pool_open(size_t threads);
void pool_run(Pool *pool, const Step *steps, size_t count);
void pool_close(Pool *pool);
