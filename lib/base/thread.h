/* Time and threads, as a guest in the host's process should use them. */
#ifndef ROWTAP_BASE_THREAD_H
#define ROWTAP_BASE_THREAD_H

#include <rowtap/error.h>

#include <pthread.h>

/* Monotonic, so only differences mean anything. */
int64_t clock_now_ms(void);
int64_t clock_now_us(void);

/* Microseconds since 1970. */
int64_t clock_wall_us(void);

/* Starts a thread with every signal blocked, so that the host's handlers never run on it and no SIGPIPE escapes. */
rowtap_status thread_start(pthread_t *thread, void *(*run)(void *), void *argument, rowtap_error **error);

/* A lock and the condition that its holders wait on. */
typedef struct monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} monitor;

rowtap_status monitor_init(monitor *lock, rowtap_error **error);
void monitor_destroy(monitor *lock);
void monitor_enter(monitor *lock);
void monitor_leave(monitor *lock);
void monitor_notify(monitor *lock);

/* Waits for a notification, but not past `deadline_ms` on the monotonic clock. Returns false if that has passed. */
bool monitor_wait_until(monitor *lock, int64_t deadline_ms);

#endif
