/* A snapshot file: one table's rows as of one position, in key order, for all of its groups or for some. It is pages,
 * then a summary, then the summary's place. It gets its name only when it is whole and durable, and never changes. */
#ifndef ROWTAP_CHAIN_SNAPSHOT_FILE_H
#define ROWTAP_CHAIN_SNAPSHOT_FILE_H

#include "chain/delta/store.h"
#include "chain/format/page.h"
#include "chain/snapshot/groups.h"

#define SNAPSHOT_FOLDER "snapshot"

typedef struct snapshot {
    size_t table;
    uint64_t serial; /* rises with each file of the table */
    uint64_t position;
    uint64_t commit;
    char period[CHAIN_PERIOD_SIZE];
    uint64_t rows;
    const char *group_by; /* owned; NULL for none */
    group_list groups;
    /* Set by snapshot_open. */
    bool is_whole; /* it holds every group */
    uint64_t pages_end;
    uint64_t bytes;
} snapshot;

void snapshot_free(snapshot *part);

/* These give names under the store's root. The second needs the table, the position and the serial. */
void snapshot_name_folder(size_t table, char name[CHAIN_NAME_SIZE]);
void snapshot_name(const snapshot *part, char name[CHAIN_NAME_SIZE]);

/* Takes the position and the serial from a name within a table's folder. Returns false for any other name. */
bool snapshot_parse_name(const char *name, snapshot *part);

/* Opens the file that snapshot_name gives, and reads the rest of *part from it. The caller frees *out, and *part also
 * on failure. Returns ROWTAP_END if it is gone. */
rowtap_status snapshot_open(const chain_store *store, snapshot *part, chain_file **out, rowtap_error **error);

/* Start with a zeroed one. Only the holder of the branch's lock may write. */
typedef struct snapshot_writer {
    const chain_store *store;
    chain_writer blocks;
    page_builder page;
    uint64_t rows;
} snapshot_writer;

/* Drops whatever was begun before, by this process or by one that was killed. */
rowtap_status snapshot_begin(snapshot_writer *writer, const chain_store *store, size_t table,
                             const rowtap_schema *schema, rowtap_error **error);
rowtap_status snapshot_add(snapshot_writer *writer, rowtap_bytes row, rowtap_error **error);

/* Sets part->rows. */
rowtap_status snapshot_finish(snapshot_writer *writer, snapshot *part, rowtap_error **error);
void snapshot_writer_free(snapshot_writer *writer);

#endif
