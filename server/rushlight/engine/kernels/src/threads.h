/* The little that the pool needs of the operating system. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef _WIN32
#include <windows.h>

typedef HANDLE Thread;
typedef struct {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
} Monitor;
#define THREAD_FUNCTION(name) DWORD WINAPI name(void *argument)

static inline bool thread_start(Thread *thread, THREAD_FUNCTION((*function)), void *argument) {
    return (*thread = CreateThread(NULL, 0, function, argument, 0, NULL)) != NULL;
}
static inline void thread_join(Thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}
static inline void thread_yield(void) { SwitchToThread(); }
static inline void monitor_open(Monitor *monitor) { *monitor = (Monitor){SRWLOCK_INIT, CONDITION_VARIABLE_INIT}; }
static inline void monitor_close(Monitor *monitor) { (void)monitor; }
static inline void monitor_enter(Monitor *monitor) { AcquireSRWLockExclusive(&monitor->lock); }
static inline void monitor_leave(Monitor *monitor) { ReleaseSRWLockExclusive(&monitor->lock); }
static inline void monitor_wake(Monitor *monitor) { WakeAllConditionVariable(&monitor->changed); }
static inline void monitor_wait(Monitor *monitor) {
    SleepConditionVariableSRW(&monitor->changed, &monitor->lock, INFINITE, 0);
}
static inline int64_t microseconds(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (int64_t)(1e6 * (double)ticks.QuadPart / (double)per_second.QuadPart);
}

#else
#include <pthread.h>
#include <sched.h>
#include <time.h>

typedef pthread_t Thread;
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Monitor;
#define THREAD_FUNCTION(name) void *name(void *argument)

static inline bool thread_start(Thread *thread, THREAD_FUNCTION((*function)), void *argument) {
    return pthread_create(thread, NULL, function, argument) == 0;
}
static inline void thread_join(Thread thread) { pthread_join(thread, NULL); }
static inline void thread_yield(void) { sched_yield(); }
static inline void monitor_open(Monitor *monitor) {
    pthread_mutex_init(&monitor->lock, NULL);
    pthread_cond_init(&monitor->changed, NULL);
}
static inline void monitor_close(Monitor *monitor) {
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->lock);
}
static inline void monitor_enter(Monitor *monitor) { pthread_mutex_lock(&monitor->lock); }
static inline void monitor_leave(Monitor *monitor) { pthread_mutex_unlock(&monitor->lock); }
static inline void monitor_wake(Monitor *monitor) { pthread_cond_broadcast(&monitor->changed); }
static inline void monitor_wait(Monitor *monitor) { pthread_cond_wait(&monitor->changed, &monitor->lock); }
static inline int64_t microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
#endif

static inline void thread_pause(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}
