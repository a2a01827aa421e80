/* A table's groups: the rows that agree in its group columns. Each is named by a label, which is those values as JSON
 * lines spell them, separated by commas. */
#ifndef ROWTAP_CHAIN_SNAPSHOT_GROUPS_H
#define ROWTAP_CHAIN_SNAPSHOT_GROUPS_H

#include <rowtap/schema.h>

#include "base/byte_set.h"

enum {
    GROUPS_MAX = 10000
};

typedef struct group {
    char *label;
    uint64_t rows;
    bool is_held; /* a snapshot file lists every group that had rows, but may hold only some */
} group;

/* A zeroed list is empty. */
typedef struct group_list {
    group *groups;
    size_t count;
    size_t capacity;
    byte_set labels;
} group_list;

/* Finds or adds the group, which stays where it is until the next call. Returns NULL without memory. */
group *groups_add(group_list *list, rowtap_bytes label);
const group *groups_find(const group_list *list, const char *label);
void groups_free(group_list *list);

/* Sorts rows into groups. Start with a zeroed one. */
typedef struct grouper {
    const rowtap_schema *schema; /* borrowed */
    size_t *columns;
    size_t column_count;
    bool *is_group_column; /* for each of the table's */
    buffer label;
} grouper;

/* `names` are separated by commas. Fails with ROWTAP_BAD_USAGE if the table lacks one, or a key. */
rowtap_status grouper_open(grouper *sort, const rowtap_schema *schema, const char *names, rowtap_error **error);
void grouper_close(grouper *sort);

/* Counts the row in its group. */
rowtap_status grouper_place(grouper *sort, const rowtap_value *row, group_list *list, group **out,
                            rowtap_error **error);

#endif
