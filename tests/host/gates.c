/* The gated driver. Handles pass through unwrapped, so only the functions that hold a gate are replaced. */
#include "gates.h"

#include "held_rows.h"

#include <pthread.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static gate_state gates[GATE_COUNT] = {
    {.permits = GATE_OPEN}, {.permits = GATE_OPEN}, {.permits = GATE_OPEN}, {.permits = GATE_OPEN}};
static bool interrupted;
static bool reading_log;
static int setters;
static const rowtap_driver *real;
static rowtap_driver gated;

/* A worker makes one read at a time. */
static _Thread_local struct {
    const rowtap_schema *schema;
    bool has_passed;
    bool is_stored; /* its rows come with their places, so they cannot be held */
    bool has_ended; /* the real read has, and its rows are held */
    held_rows rows;
} current_read;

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

static bool pass_if_open(gate_name name)
{
    pthread_mutex_lock(&mutex);
    bool is_open = gates[name].permits == GATE_OPEN;
    gates[name].passed += is_open;
    pthread_mutex_unlock(&mutex);
    return is_open;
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
    current_read.schema = request->schema;
    current_read.has_passed = current_read.is_stored = request->stored != NULL;
    current_read.has_ended = false;
    return status;
}

static rowtap_status read_ahead(void *connection, rowtap_error **error)
{
    const rowtap_value *row;
    rowtap_status status;
    while ((status = real->read_next(connection, &row, error)) == ROWTAP_OK) {
        if (!held_rows_add(&current_read.rows, current_read.schema, row)) {
            rowtap_error_set(error, ROWTAP_NO_MEMORY, "the test host cannot hold the chunk");
            return ROWTAP_NO_MEMORY;
        }
    }
    if (status != ROWTAP_END)
        return status;
    current_read.has_ended = true;
    return real->read_end(connection, error);
}

/* The engine may deliver a chunk as soon as it has the last row. So to hold a chunk that is read, and has no locks, the
 * whole read is made and ended before the engine gets its first row. */
static rowtap_status gated_read_next(void *connection, const rowtap_value **row, rowtap_error **error)
{
    if (!current_read.has_passed && !pass_if_open(GATE_AFTER_READ)) {
        rowtap_status status = read_ahead(connection, error);
        if (status != ROWTAP_OK)
            return status;
        pass(GATE_AFTER_READ);
    }
    current_read.has_passed = true;
    if (!current_read.has_ended)
        return real->read_next(connection, row, error);
    *row = held_rows_take(&current_read.rows);
    return *row ? ROWTAP_OK : ROWTAP_END;
}

static rowtap_status gated_read_end(void *connection, rowtap_error **error)
{
    held_rows_clear(&current_read.rows);
    rowtap_status status = current_read.has_ended ? ROWTAP_OK : real->read_end(connection, error);
    if (current_read.is_stored)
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

static rowtap_status gated_log_trace(void *log, const rowtap_earlier_table *tables, size_t count,
                                     rowtap_rename_visitor *visit, void *context, rowtap_point *until,
                                     rowtap_error **error)
{
    pass(GATE_TRACE);
    rowtap_status status = real->log_trace(log, tables, count, visit, context, until, error);
    pass(GATE_TRACE);
    return status;
}

const rowtap_driver *gates_wrap(const rowtap_driver *inner)
{
    real = inner;
    gated = *inner;
    gated.open = gated_open;
    gated.interrupt = gated_interrupt;
    gated.read_start = gated_read_start;
    gated.read_next = gated_read_next;
    gated.read_end = gated_read_end;
    gated.log_next = gated_log_next;
    gated.log_trace = inner->log_trace ? gated_log_trace : NULL;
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
