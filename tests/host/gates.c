/* The gated driver. Handles pass through unwrapped, so only the functions that hold a gate are replaced. */
#include "gates.h"

#include <pthread.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static gate_state gates[GATE_COUNT] = {{.permits = GATE_OPEN}, {.permits = GATE_OPEN}, {.permits = GATE_OPEN}};
static bool interrupted;
static bool reading_log;
static int setters;
static const rowtap_driver *real;
static rowtap_driver gated;

static void notify_and_unlock(void)
{
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
}

static void count_pass(gate_state *gate)
{
    gate->passed++;
    if (gate->permits > 0)
        gate->permits--;
}

static void pass(gate_name name)
{
    gate_state *gate = &gates[name];
    pthread_mutex_lock(&mutex);
    gate->waiting++;
    while (gate->permits == 0 && !interrupted)
        pthread_cond_wait(&changed, &mutex);
    gate->waiting--;
    if (!interrupted)
        count_pass(gate);
    pthread_mutex_unlock(&mutex);
}

static void set_interrupted(bool value)
{
    pthread_mutex_lock(&mutex);
    interrupted = value;
    notify_and_unlock();
}

static rowtap_status gated_open(void *context, const rowtap_config *config, void **source, rowtap_error **error)
{
    set_interrupted(false);
    return real->open(context, config, source, error);
}

static void gated_interrupt(void *source)
{
    real->interrupt(source);
    set_interrupted(true);
}

/* A read that the driver puts off has not happened, so it gets its permit back. */
static rowtap_status gated_read_start(void *connection, const rowtap_read_request *request, rowtap_watermark *watermark,
                                      rowtap_error **error)
{
    pass(GATE_BEFORE_READ);
    rowtap_status status = real->read_start(connection, request, watermark, error);
    if (status == ROWTAP_TIMEOUT)
        gate_add(GATE_BEFORE_READ, 1);
    return status;
}

static rowtap_status gated_read_end(void *connection, rowtap_error **error)
{
    rowtap_status status = real->read_end(connection, error);
    pass(GATE_AFTER_READ);
    return status;
}

static struct timespec deadline_after(int timeout_ms)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    int64_t nanoseconds = deadline.tv_nsec + (int64_t)timeout_ms * 1000000;
    deadline.tv_sec += (time_t)(nanoseconds / 1000000000);
    deadline.tv_nsec = (long)(nanoseconds % 1000000000);
    return deadline;
}

/* The log's thread has other duties, so it waits no longer than it asked to, and counts as waiting between calls. */
static bool enter_log(int timeout_ms)
{
    gate_state *gate = &gates[GATE_STREAM];
    struct timespec deadline = deadline_after(timeout_ms);
    pthread_mutex_lock(&mutex);
    gate->waiting = gate->permits == 0;
    while ((gate->permits == 0 || setters > 0) && !interrupted) {
        if (pthread_cond_timedwait(&changed, &mutex, &deadline) != 0) {
            pthread_mutex_unlock(&mutex);
            return false;
        }
    }
    gate->waiting = 0;
    reading_log = true;
    pthread_mutex_unlock(&mutex);
    return true;
}

/* To the engine, a shut stream is a log whose next record is late. */
static rowtap_status gated_log_next(void *log, int timeout_ms, rowtap_record *record, rowtap_error **error)
{
    if (!enter_log(timeout_ms)) {
        rowtap_status kept_alive = real->log_confirm ? real->log_confirm(log, NULL, error) : ROWTAP_OK;
        return kept_alive == ROWTAP_OK ? ROWTAP_TIMEOUT : kept_alive;
    }

    rowtap_status status = real->log_next(log, timeout_ms, record, error);
    pthread_mutex_lock(&mutex);
    if (status == ROWTAP_OK)
        count_pass(&gates[GATE_STREAM]);
    reading_log = false;
    notify_and_unlock();
    return status;
}

const rowtap_driver *gates_wrap(const rowtap_driver *inner)
{
    real = inner;
    gated = *inner;
    gated.open = gated_open;
    gated.interrupt = gated_interrupt;
    gated.read_start = gated_read_start;
    gated.read_end = gated_read_end;
    gated.log_next = gated_log_next;
    return &gated;
}

void gate_set(gate_name name, long permits)
{
    pthread_mutex_lock(&mutex);
    setters++;
    while (name == GATE_STREAM && reading_log)
        pthread_cond_wait(&changed, &mutex);
    setters--;
    gates[name].permits = permits;
    notify_and_unlock();
}

void gate_add(gate_name name, long permits)
{
    pthread_mutex_lock(&mutex);
    if (gates[name].permits != GATE_OPEN)
        gates[name].permits += permits;
    notify_and_unlock();
}

gate_state gate_get(gate_name name)
{
    pthread_mutex_lock(&mutex);
    gate_state state = gates[name];
    pthread_mutex_unlock(&mutex);
    return state;
}
