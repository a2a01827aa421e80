/* Reads chunks: the snapshot half of the driver's functions. rowtap/driver.h gives each function's contract. */
#ifndef ROWTAP_DRIVERS_MYSQL_SNAPSHOT_READ_H
#define ROWTAP_DRIVERS_MYSQL_SNAPSHOT_READ_H

#include "drivers/mysql/connection/prefetch.h"
#include "drivers/mysql/schema/dictionary/engine.h"
#include "drivers/mysql/snapshot/placement.h"
#include "drivers/mysql/snapshot/select.h"
#include "drivers/mysql/value/result.h"

/* A read whose statements have already run. */
typedef struct early_read {
    const rowtap_schema *schema;
    size_t first; /* among the answers */
    size_t count;
} early_read;

/* One scan at a time on one connection. Zero it and set `connection`, which it borrows. */
typedef struct chunk_reader {
    sql_connection *connection;
    const rowtap_condition *rows;    /* from restrict_reads; NULL for all */
    rowtap_point proved;             /* everything before this is known to be visible */
    unsigned failed_waits;           /* for a later point, in a row */
    unsigned busy_reads;             /* of a keyless table in a row, which found no moment without a write */
    sql_connection *side_connection; /* its own, for queries while `connection` is busy; NULL until needed */
    engine_kind engine;              /* that the window was opened for */
    bool window_is_open;             /* until the SELECT has its table lock */

    sql_prefetch opening; /* the statements that begin the current read */
    sql_prefetch ahead;   /* all those of `early_reads` */
    early_read *early_reads;
    size_t early_count;
    bool is_replaying;         /* the current read is one of them, or all of it is in `opening` */
    buffer foreseen;           /* the SELECT to send with `opening`; empty if it must wait for those answers */
    bool foresees_keys;        /* rather than whole rows */
    rowtap_schema *surprising; /* the last table whose read needed a statement that was not foreseen */
    unsigned surprises;        /* how often it did */

    table_model *model; /* the table as the server has it, while the scan's lock keeps it so */
    result_reader *decoder;
    size_t columns[MODEL_MAX_INDEX_PARTS];
    size_t cell_count;
    bool has_row_status;
    size_t *place; /* of the stored scan that is being read, if its rows come with theirs */
    placement placing;
    const char *ending; /* the statement that lets go of the scan's transaction or lock, if it has one */
    buffer statement;
    buffer restriction;

    rowtap_value key[MODEL_MAX_INDEX_PARTS]; /* what chunk_reader_find_key found */
    buffer key_bytes;
} chunk_reader;

void chunk_reader_free(chunk_reader *reader);

rowtap_status chunk_reader_start(chunk_reader *reader, const rowtap_read_request *request, rowtap_watermark *watermark,
                                 rowtap_error **error);
rowtap_status chunk_reader_next(chunk_reader *reader, const rowtap_value **row, rowtap_error **error);
rowtap_status chunk_reader_end(chunk_reader *reader, rowtap_error **error);

rowtap_status chunk_reader_find_key(chunk_reader *reader, const rowtap_schema *schema, const rowtap_range *range,
                                    uint64_t skip, bool backward, const rowtap_value **key, rowtap_error **error);

/* read_ahead.c. The first is the driver's read_ahead. The second sets up the replay of the table's read, if that has
 * already run. */
rowtap_status read_ahead_run(chunk_reader *reader, const rowtap_read_request *const *requests, size_t count,
                             size_t max_bytes, rowtap_error **error);
bool read_ahead_replay(chunk_reader *reader, const rowtap_schema *schema);

/* plan_order.c. The family is that of the characters that count, if the part is a prefix. */
rowtap_collation_family plan_order_family(const order_part *part);
rowtap_status chunk_reader_order_plan(void *reader, const rowtap_order_request *request, rowtap_schema **reordered,
                                      rowtap_collation_family *families, rowtap_error **error);

/* page_reads.c. */
rowtap_status page_reads_count(sql_connection *connection, const rowtap_schema *schema, uint64_t chunk_rows,
                               uint64_t *reads, rowtap_error **error);

/* locate.c. */
rowtap_status locate_keys(sql_connection *connection, const rowtap_schema *schema, const rowtap_bound *bounds,
                          size_t bound_count, const rowtap_value *keys, size_t key_count, size_t *places,
                          rowtap_error **error);

#endif
