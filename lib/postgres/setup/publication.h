/* The capture's publication. One that rowtap made carries a comment that says so; any other is used as it is, and never
 * altered or dropped. No table is ever taken out of one. */
#ifndef ROWTAP_POSTGRES_PUBLICATION_H
#define ROWTAP_POSTGRES_PUBLICATION_H

#include "postgres/catalog/catalog.h"

typedef struct pg_publication {
    char name[PG_NAME_SIZE];
    bool exists;
    bool ours;
    bool owned; /* the account may alter it */
    bool publishes_everything;
    bool via_root;
    bool with_generated; /* as it is, or as it will be made */
    bool temporary;      /* it is to be made for this run alone */
} pg_publication;

rowtap_status pg_publication_look(pg_link *link, const char *name, pg_publication *out, rowtap_error **error);

/* For a temporary capture: keeps the publication if it has all the tables, and otherwise plans one named `spare_name`,
 * unless the server is a standby. */
rowtap_status pg_publication_choose_temporary(pg_link *link, pg_ids tables, const char *spare_name,
                                              pg_publication *publication, rowtap_error **error);

/* Makes it if need be, and adds the tables that it lacks. */
rowtap_status pg_publication_publish(pg_link *link, const pg_publication *publication, pg_table *const *tables,
                                     size_t count, rowtap_error **error);

/* Does nothing unless rowtap made it. */
rowtap_status pg_publication_drop(pg_link *link, const char *name, rowtap_error **error);

/* A name for what lasts only as long as the session of `link`. */
void pg_temporary_name(const pg_link *link, char name[PG_NAME_SIZE]);

/* Drops the temporary publications of sessions that have ended, as far as the account may. */
void pg_publication_sweep(pg_link *link);

#endif
