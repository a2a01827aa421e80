/* Gathers changes for one commit to a database in memory, with copies of their values. It needs only the public API,
 * and the C library's allocator, so that it neither counts nor fails with rowtap's allocations. */
#ifndef ROWTAP_TESTS_WRITES_H
#define ROWTAP_TESTS_WRITES_H

#include <rowtap/memory.h>

typedef struct write_list {
    rowtap_memory_change *changes;
    size_t count;
} write_list;

/* Sets the size itself. The table, the column and a message's content are borrowed until the list is emptied. */
void writes_add(write_list *list, rowtap_memory_change change);

/* An insert, an update or a delete, as `op` says, of a row whose key is its first value. */
void writes_add_row(write_list *list, rowtap_op op, const char *table, const rowtap_value *row, size_t column_count);

/* Both leave the list empty. */
rowtap_status writes_commit(write_list *list, rowtap_memory *database, uint64_t *position, rowtap_error **error);
void writes_drop(write_list *list);

#endif
