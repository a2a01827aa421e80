/* The captured tables as of the stream's position, and what the catalogue has shown of their future. The log says
 * nothing of DDL, so the catalogue is polled, and each sighting waits until the stream has come as far. */
#ifndef ROWTAP_POSTGRES_WATCH_H
#define ROWTAP_POSTGRES_WATCH_H

#include "postgres/catalog/catalog.h"

typedef struct pg_watched {
    pg_table *known;
    uint64_t generation; /* rises whenever `known` is replaced */
    pg_version polled;   /* zeroed to have the next poll describe the table */
    uint64_t truncation; /* the last truncate message that covered it */
} pg_watched;

typedef struct pg_sighting {
    size_t table;
    pg_table *seen; /* NULL if the table is gone */
    uint64_t lsn;   /* the DDL that it shows committed before this */
} pg_sighting;

typedef struct pg_watch {
    pg_link link;
    pg_describing how;
    pg_watched *tables;
    uint32_t *ids;
    size_t count;
    pg_sighting *sightings; /* oldest first */
    size_t sighting_count;
    size_t sighting_capacity;
    pg_snapshot covered; /* every table was polled under this snapshot or a later one */
    pg_snapshot latest;
    int64_t next_poll_ms;
} pg_watch;

/* Polls every table, or one. They return ROWTAP_TIMEOUT if a lock is in the way. */
rowtap_status pg_watch_poll(pg_watch *watch, rowtap_error **error);
rowtap_status pg_watch_poll_table(pg_watch *watch, size_t table, rowtap_error **error);

/* The table's newest sighting that is still waiting, or NULL. */
const pg_sighting *pg_watch_newest(const pg_watch *watch, size_t table);

/* Forgets the table's sightings before this one, which the stream has overtaken. */
void pg_watch_skip_to(pg_watch *watch, const pg_sighting *sighting);

/* Makes `next`, which it takes, the table's definition, and says so in `record`. */
void pg_watch_replace(pg_watch *watch, size_t table, pg_table *next, rowtap_record *record);

/* Applies the sightings up to `lsn`, and stops at the first that gives a record. */
rowtap_status pg_watch_apply(pg_watch *watch, uint64_t lsn, rowtap_record *record, rowtap_error **error);

/* The table that a relation is, or is a known partition of; SIZE_MAX for none. */
size_t pg_watch_owner(const pg_watch *watch, uint32_t relation);

void pg_watch_free(pg_watch *watch);

#endif
