/* The inside of a source, and what a running capture asks of one. */
#ifndef ROWTAP_RUNTIME_SOURCE_H
#define ROWTAP_RUNTIME_SOURCE_H

#include <rowtap/source.h>

#include "chunk/piece.h"
#include "runtime/choice.h"
#include "select/selector.h"

struct rowtap_source {
    rowtap_config *config;
    rowtap_comparator *comparator;
    void *opened;
    driver_link link;
    const char *identity;
    chunk_limits limits;
    selector selection; /* for the one table that is being read */
    /* The plan: the chosen tables, the one in hand, and what is left of it. */
    bool chosen;
    table_choice choice;
    size_t table;
    splitter split;
    rowtap_range rest;
    /* The read that is open, if there is a schema. */
    rowtap_schema *reading;
    piece taken;
};

/* Ends the read that is open, if any. */
rowtap_status source_end_read(rowtap_source *source, rowtap_error **error);

/* Turns the driver's "not now" into a pause before the next try, or into an error once the link's timeout is up. */
bool source_tries_again(const rowtap_source *source, int64_t start_ms, const char *table, rowtap_status *status,
                        rowtap_error **error);

/* Connects, and fails if a capture at `offset`, which may be NULL, could not take the tables that `config` chooses. */
rowtap_status source_vet_tables(const rowtap_config *config, const rowtap_offset *offset, rowtap_error **error);

#endif
