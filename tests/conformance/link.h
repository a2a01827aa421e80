/* A driver used call by call, as the engine uses it. */
#ifndef ROWTAP_CONFORMANCE_LINK_H
#define ROWTAP_CONFORMANCE_LINK_H

#include "suite.h"

typedef struct driver_link {
    const rowtap_driver *driver;
    rowtap_config *config;
    void *source;
    void *connection;
    const char *identity;
    void *log;
    rowtap_chosen_table tables[SAMPLE_COUNT];
    size_t table_count;
} driver_link;

/* A position that outlives the call that gave it. */
typedef struct kept_position {
    rowtap_point point;
    char text[256];
    char state[4096];
    bool has_state;
} kept_position;

/* `until` may be NULL. */
driver_link link_open(unsigned tables, const char *until);
void link_close(driver_link *link);

/* The caller frees the result. */
rowtap_schema *link_describe(const driver_link *link, sample table);

/* Starts a read, after any "not now". */
rowtap_status link_read_start(const driver_link *link, rowtap_read_request request, rowtap_watermark *watermark);

/* Opens a link with a new log. */
driver_link link_follow(unsigned tables);

/* Opens the log at a position, perhaps inside the transaction that follows it, with the schemas that `earlier` had. */
void link_resume_log(driver_link *link, const driver_link *earlier, const kept_position *position,
                     const char *transaction, uint64_t ordinal);

/* Lets go of the server, but keeps the schemas for link_resume_log. */
void link_disconnect(driver_link *link);

kept_position link_position(const driver_link *link);
rowtap_position position_of(const kept_position *kept);

#endif
