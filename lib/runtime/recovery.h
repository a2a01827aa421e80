/* The faults that the options allow a capture to go on after. They are kept until a session has told the host of them.
 * A zeroed recovery has none. */
#ifndef ROWTAP_RUNTIME_RECOVERY_H
#define ROWTAP_RUNTIME_RECOVERY_H

#include <rowtap/config.h>

typedef struct recovery {
    rowtap_error *history; /* every table is to be copied again, from a new start */
    rowtap_error **tables; /* each names a table to set aside */
    size_t table_count;
    size_t table_capacity;
} recovery;

/* Takes over *error, and returns true, if it is such a fault. One that comes back although it is listed is not. */
bool recovery_accept(recovery *mending, const rowtap_config *config, bool has_offset, rowtap_error **error);

/* The fault of the table with this name, or NULL. */
const rowtap_error *recovery_find(const recovery *mending, const char *table);

/* Leaves it zeroed. */
void recovery_free(recovery *mending);

#endif
