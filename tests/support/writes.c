#include "writes.h"

#include <stdlib.h>
#include <string.h>

static void *resize(void *block, size_t size)
{
    block = realloc(block, size);
    if (!block)
        abort();
    return block;
}

/* One block: the values, then their bytes. */
static const rowtap_value *copy_values(const rowtap_value *values, size_t count)
{
    if (!values || !count)
        return NULL;
    size_t size = count * sizeof *values;
    for (size_t i = 0; i < count; i++)
        size += values[i].bytes.size;
    rowtap_value *copy = resize(NULL, size);
    char *room = (char *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        copy[i] = values[i];
        if (values[i].bytes.size)
            copy[i].bytes.data = memcpy(room, values[i].bytes.data, values[i].bytes.size);
        room += values[i].bytes.size;
    }
    return copy;
}

void writes_add(write_list *list, rowtap_memory_change change)
{
    if ((list->count & (list->count - 1)) == 0)
        list->changes = resize(list->changes, (2 * list->count + 1) * sizeof change);
    change.size = sizeof change;
    change.key = copy_values(change.key, change.key_count);
    change.row = copy_values(change.row, change.column_count);
    list->changes[list->count++] = change;
}

void writes_add_row(write_list *list, rowtap_op op, const char *table, const rowtap_value *row, size_t column_count)
{
    writes_add(list,
               (rowtap_memory_change){
                   .op = op, .table = table, .key = row, .key_count = 1, .row = row, .column_count = column_count});
}

rowtap_status writes_commit(write_list *list, rowtap_memory *database, uint64_t *position, rowtap_error **error)
{
    rowtap_status status = rowtap_memory_commit(database, list->changes, list->count, position, error);
    writes_drop(list);
    return status;
}

void writes_drop(write_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free((void *)list->changes[i].key);
        free((void *)list->changes[i].row);
    }
    free(list->changes);
    *list = (write_list){0};
}
