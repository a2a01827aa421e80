/* A stretch of a driver's log, copied record by record. Reading it checks what must hold of any log. */
#ifndef ROWTAP_CONFORMANCE_TRANSCRIPT_H
#define ROWTAP_CONFORMANCE_TRANSCRIPT_H

#include "link.h"

enum {
    TRANSCRIPT_MAX_ENTRIES = 32
};

/* A change, a schema that adds a column, or an until. */
typedef struct entry {
    rowtap_record_kind kind;
    sample table;
    uint64_t ordinal;
    row_text before; /* only its key, where the table has one */
    row_text after;  /* or a message's content, or the added column's fill */
    /* Its transaction. */
    char label[2 * TEXT_SIZE];
    rowtap_point point;
    uint32_t xid;
    kept_position position; /* the log's, just after this record */
} entry;

typedef struct transcript {
    size_t count;
    entry entries[TRANSCRIPT_MAX_ENTRIES];
} transcript;

/* Asks for a mark, and reads up to it. Keeps the link's schemas up to date. */
void transcript_read(driver_link *link, transcript *out);

/* Reads a log in which nothing more is written, until its position has reached `point`. */
void transcript_idle_until(const driver_link *link, rowtap_point point);

#endif
