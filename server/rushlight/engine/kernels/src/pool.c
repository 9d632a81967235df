/* No thread leads. Each has a share of a step's units, which it claims a few at a time, and then helps with
   the others' shares; whichever finishes a step starts the next. So a thread reads memory in one long run, and
   one that loses its core while it waits holds nobody up. */
#include "pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "threads.h"

enum {
    /* Most waits are shorter than a system call. In longer ones, another thread may need this core. */
    SPIN_MICROSECONDS = 30,
    YIELD_MICROSECONDS = 1000,
    APART = 128,                /* Bytes between what different threads write. */
    READ_AHEAD_BYTES = 1 << 18, /* It must stay in a core's own cache. */
    BURST_BYTES = 1024,
};

/* A step's serial number << 32 | a count of units. */
typedef uint64_t Stamp;

typedef struct {
    char apart[APART];
    _Atomic Stamp claimed; /* Of its share. None, if the serial number is an earlier step's. */
    Pool *pool;
    Thread thread;
} Member;

struct Pool {
    _Atomic Stamp current; /* With all the step's units. */
    const Step *step, *end;
    size_t threads;
    atomic_bool finished, closing;
    atomic_int sleepers;
    char apart[APART];
    atomic_size_t unfinished;
    char further_apart[APART];
    Monitor monitor;
    Member members[];
};

static void wake_sleepers(Pool *pool) {
    if (!pool->sleepers) return;
    monitor_enter(&pool->monitor);
    monitor_leave(&pool->monitor);
    monitor_wake(&pool->monitor);
}

static void start_step(Pool *pool, const Step *step) {
    for (; step < pool->end && (step->units == 1 || pool->threads == 1); step++) step->task(step->job, 0, step->units);
    if (step == pool->end) {
        pool->finished = true;
    } else {
        pool->unfinished = step->units;
        pool->step = step;
        pool->current = ((pool->current >> 32) + 1) << 32 | step->units;
    }
    wake_sleepers(pool);
}

/* Runs what is left of one share, claiming one part in `parts` at a time. Returns how many units that was. */
static size_t run_share(Pool *pool, Stamp current, size_t owner, size_t parts) {
    size_t units = (uint32_t)current, first = units * owner / pool->threads, done = 0;
    size_t size = units * (owner + 1) / pool->threads - first;
    for (;;) {
        Stamp claimed = pool->members[owner].claimed;
        size_t taken = claimed >> 32 == current >> 32 ? (uint32_t)claimed : 0, count = 1 + (size - taken) / parts;
        /* Read second, `current` shows that `claimed` was no later step's. */
        if (taken == size || pool->current != current) return done;
        Stamp more = current - units + taken + count;
        if (!atomic_compare_exchange_weak(&pool->members[owner].claimed, &claimed, more)) continue;
        const Step *step = pool->step; /* It cannot change while these units are unfinished. */
        step->task(step->job, first + taken, first + taken + count);
        done += count;
    }
}

/* Memory would otherwise be idle until the next step starts. */
static void read_ahead(Pool *pool, Stamp current, Extent upcoming, size_t self) {
    size_t share = upcoming.bytes / pool->threads;
    for (size_t at = 0; at < share && at < READ_AHEAD_BYTES; at += 64) {
        if (at % BURST_BYTES == 0 && pool->current != current) return;
        __builtin_prefetch(upcoming.start + self * share + at, 0, 2);
    }
}

static void work(Pool *pool, Stamp current, size_t self) {
    size_t done = 0;
    for (size_t turn = 0; turn < pool->threads && pool->current == current; turn++)
        done += run_share(pool, current, (self + turn) % pool->threads, turn ? 2 : 4);
    if (!done) return;
    Extent upcoming = pool->step->upcoming;
    if (atomic_fetch_sub(&pool->unfinished, done) == done) start_step(pool, pool->step + 1);
    else read_ahead(pool, current, upcoming, self);
}

static bool must_wait(Pool *pool, Stamp seen, atomic_bool *stop) { return pool->current == seen && !*stop; }

static void wait_for_work(Pool *pool, Stamp seen, atomic_bool *stop) {
    for (int64_t began = microseconds(), waited = 0; waited < YIELD_MICROSECONDS; waited = microseconds() - began) {
        if (!must_wait(pool, seen, stop)) return;
        if (waited < SPIN_MICROSECONDS) thread_pause();
        else thread_yield();
    }
    monitor_enter(&pool->monitor);
    pool->sleepers++;
    while (must_wait(pool, seen, stop)) monitor_wait(&pool->monitor);
    pool->sleepers--;
    monitor_leave(&pool->monitor);
}

static void work_until(Pool *pool, size_t self, Stamp seen, atomic_bool *stop) {
    for (wait_for_work(pool, seen, stop); !*stop; wait_for_work(pool, seen, stop)) {
        seen = pool->current;
        work(pool, seen, self);
    }
}

static THREAD_FUNCTION(help) {
    Member *member = argument;
    work_until(member->pool, (size_t)(member - member->pool->members), 0, &member->pool->closing);
    return 0;
}

Pool *pool_open(size_t threads) {
    Pool *pool = calloc(1, sizeof(Pool) + threads * sizeof(Member));
    if (!pool) return NULL;
    monitor_open(&pool->monitor);
    for (pool->threads = 1; pool->threads < threads; pool->threads++) {
        Member *member = &pool->members[pool->threads];
        member->pool = pool;
        if (!thread_start(&member->thread, help, member)) break;
    }
    return pool;
}

void pool_run(Pool *pool, const Step *steps, size_t count) {
    Stamp before = pool->current;
    pool->end = steps + count;
    pool->finished = false;
    start_step(pool, steps);
    work_until(pool, 0, before, &pool->finished);
}

void pool_close(Pool *pool) {
    if (!pool) return;
    pool->closing = true;
    wake_sleepers(pool);
    for (size_t index = 1; index < pool->threads; index++) thread_join(pool->members[index].thread);
    monitor_close(&pool->monitor);
    free(pool);
}
