/* No thread leads, and none has a fixed share: each claims units as it is free, and whichever finishes a
   step starts the next. So a thread that loses its core while it waits holds nobody up. */
#include "pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "threads.h"

/* Most waits are shorter than a system call. In longer ones, another thread may need this core. */
enum { SPIN_MICROSECONDS = 30, YIELD_MICROSECONDS = 1000, CACHE_LINE = 128 };

struct Pool {
    _Atomic uint64_t ticket; /* The step's units << 32 | the first that is unclaimed. */
    char apart[CACHE_LINE];  /* Waiting threads keep reading the ticket. */
    atomic_size_t unfinished;
    const Step *step, *end;
    char further_apart[CACHE_LINE];
    atomic_bool finished, closing;
    atomic_int sleepers;
    Monitor monitor;
    size_t threads, started;
    Thread helpers[];
};

static size_t unclaimed(uint64_t ticket) { return (ticket >> 32) - (uint32_t)ticket; }

static void wake_sleepers(Pool *pool) {
    if (!pool->sleepers) return;
    monitor_enter(&pool->monitor);
    monitor_leave(&pool->monitor);
    monitor_wake(&pool->monitor);
}

static void start_step(Pool *pool, const Step *step) {
    for (; step < pool->end && (step->units == 1 || !pool->started); step++) step->task(step->job, 0, step->units);
    if (step == pool->end) {
        pool->finished = true;
    } else {
        pool->step = step;
        pool->unfinished = step->units;
        pool->ticket = (uint64_t)step->units << 32;
    }
    wake_sleepers(pool);
}

static void work(Pool *pool) {
    uint64_t ticket = pool->ticket;
    while (unclaimed(ticket)) {
        /* Long runs read memory fastest, and short ones at the end let the threads finish together. */
        size_t first = (uint32_t)ticket, share = 1 + unclaimed(ticket) / (2 * pool->threads);
        if (!atomic_compare_exchange_weak(&pool->ticket, &ticket, ticket + share)) continue;
        const Step *step = pool->step; /* It cannot change while these units are unfinished. */
        step->task(step->job, first, first + share);
        if (atomic_fetch_sub(&pool->unfinished, share) == share) start_step(pool, step + 1);
        ticket = pool->ticket;
    }
}

static bool must_wait(Pool *pool, atomic_bool *stop) { return !unclaimed(pool->ticket) && !*stop; }

static void wait_for_work(Pool *pool, atomic_bool *stop) {
    for (int64_t began = microseconds(), waited = 0; waited < YIELD_MICROSECONDS; waited = microseconds() - began) {
        if (!must_wait(pool, stop)) return;
        if (waited < SPIN_MICROSECONDS) thread_pause();
        else thread_yield();
    }
    monitor_enter(&pool->monitor);
    pool->sleepers++;
    while (must_wait(pool, stop)) monitor_wait(&pool->monitor);
    pool->sleepers--;
    monitor_leave(&pool->monitor);
}

static void work_until(Pool *pool, atomic_bool *stop) {
    for (work(pool); !*stop; work(pool)) wait_for_work(pool, stop);
}

static THREAD_FUNCTION(help) {
    Pool *pool = argument;
    work_until(pool, &pool->closing);
    return 0;
}

Pool *pool_open(size_t threads) {
    Pool *pool = calloc(1, sizeof(Pool) + threads * sizeof(Thread));
    if (!pool) return NULL;
    pool->threads = threads;
    monitor_open(&pool->monitor);
    while (pool->started + 1 < threads && thread_start(&pool->helpers[pool->started], help, pool)) pool->started++;
    return pool;
}

void pool_run(Pool *pool, const Step *steps, size_t count) {
    pool->end = steps + count;
    pool->finished = false;
    start_step(pool, steps);
    work_until(pool, &pool->finished);
}

void pool_close(Pool *pool) {
    if (!pool) return;
    pool->closing = true;
    wake_sleepers(pool);
    for (size_t index = 0; index < pool->started; index++) thread_join(pool->helpers[index]);
    monitor_close(&pool->monitor);
    free(pool);
}
