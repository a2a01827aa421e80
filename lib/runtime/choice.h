/* Which tables the options choose. */
#ifndef ROWTAP_RUNTIME_CHOICE_H
#define ROWTAP_RUNTIME_CHOICE_H

#include "chunk/splitter.h"
#include "runtime/recovery.h"

#define CHOICE_NEW SIZE_MAX

/* What the choice knows of a table that the driver need not. */
typedef struct table_origin {
    char *name;    /* as events show it */
    size_t index;  /* in the offset, or CHOICE_NEW */
    bool is_aside; /* otherwise it is kept if it has a schema, and else to be copied */
    bool is_known; /* the host has had a schema of it */
    const rowtap_error *fault;
} table_origin;

/* The tables that are set aside come first, then those kept from the offset, then those to be copied, known ones
 * first; each group is in order of name. It owns the names and schemas. */
typedef struct table_choice {
    rowtap_chosen_table *tables;
    table_origin *origins;
    size_t count;
    size_t aside_count;
    size_t kept_end;
} table_choice;

/* Checks the options that hold patterns, with no server. */
rowtap_status choice_check_options(const rowtap_config *config, rowtap_error **error);

/* A table of `offset` stays chosen while a pattern matches its name, even if the server no longer lists it: the log has
 * yet to say what became of it. `offset` may be NULL. With a NULL `mending`, nothing is copied again or newly set
 * aside. Fails if a pattern matches nothing. Call choice_free whatever this returns. */
rowtap_status choice_make(driver_link link, const rowtap_config *config, const rowtap_offset *offset,
                          const recovery *mending, table_choice *choice, rowtap_error **error);
void choice_free(table_choice *choice);

/* Takes one table out; those after it move up. It must be one to be copied. */
void choice_remove(table_choice *choice, size_t index);

#endif
