/* A session's automatic new copies: from the driver's word that a table is stale, to its new copy or its drop. All of
 * it runs on the thread that reads the log, and the other tables flow meanwhile. */
#ifndef ROWTAP_ENGINE_SESSION_NEW_COPIES_H
#define ROWTAP_ENGINE_SESSION_NEW_COPIES_H

#include "engine/tables/table_selection.h"

struct session;

typedef struct new_copy {
    size_t table;
    const char *name; /* the statistics own it */
    bool is_running;
    bool is_over;
    bool is_unlisted; /* it was already gone when the session started */
    bool accept_may_help;
    uint64_t mark;
    int64_t due_ms;
} new_copy;

typedef struct new_copies {
    new_copy *list; /* the tables that are stale, or whose new copy is running */
    size_t count;
    size_t capacity;
    bool *is_named;        /* for each table of the session */
    bool dropped_tables;   /* since the last look for new ones */
    bool has_departed;     /* the offset may have departed tables */
    uint32_t tracked_file; /* of the log, in which those were last looked at */
} new_copies;

/* Takes on the tables that are stale at the start, once the session has its log and its merge. Call new_copies_close
 * whatever this returns. */
rowtap_status new_copies_open(struct session *run, const table_selection *selected, rowtap_error **error);
void new_copies_close(struct session *run);

/* For a stale or drop record, whose `table` is the session's. Fails with ROWTAP_COPY_AGAIN if the options do not allow
 * a new copy, and turns the record into a truncate where the log goes on following the name. */
rowtap_status new_copies_admit(struct session *run, rowtap_record *record, rowtap_error **error);

/* With the lock held, once the merge has all that precedes such a record. */
rowtap_status new_copies_add(struct session *run, const rowtap_record *record, rowtap_error **error);

/* Without the lock, between transactions, with nothing staged: starts the copies that are due. */
rowtap_status new_copies_start_due(struct session *run, rowtap_error **error);

#endif
