/* The snapshot's hot loop: from the driver's buffer straight into the block that the host will get. */
#include "chunk/piece.h"

#include "base/error.h"

/* Enough to judge the size of the rest by. */
enum {
    SAMPLE_ROWS = 64
};

static bool make_room(piece *taken, chunk_limits limits)
{
    uint64_t fit = limits.max_bytes / (taken->bytes / SAMPLE_ROWS) + 1;
    return block_reserve(taken->rows, (size_t)MIN(fit, limits.max_rows));
}

static rowtap_status fill(driver_link link, chunk_limits limits, bool full, piece *taken, rowtap_error **error)
{
    rowtap_block *rows = taken->rows;
    if (!taken->next_row)
        TRY(link.driver->read_next(link.connection, &taken->next_row, error));
    while (rows->row_count < limits.max_rows && taken->bytes < limits.max_bytes) {
        taken->bytes += block_row_bytes(rows, taken->next_row);
        if (!block_append(rows, taken->next_row) ||
            (full && rows->row_count == SAMPLE_ROWS && !make_room(taken, limits)))
            return FAIL_NO_MEMORY(error);
        TRY(link.driver->read_next(link.connection, &taken->next_row, error));
    }
    return ROWTAP_OK;
}

rowtap_status piece_read(driver_link link, const rowtap_schema *schema, chunk_limits limits, bool full, piece *taken,
                         rowtap_error **error)
{
    taken->bytes = 0;
    taken->rows = block_new(schema, 0);
    rowtap_status status = taken->rows ? fill(link, limits, full, taken, error) : FAIL_NO_MEMORY(error);
    if (status != ROWTAP_OK)
        taken->next_row = NULL;
    if (status == ROWTAP_OK || status == ROWTAP_END)
        return ROWTAP_OK;
    block_free(taken->rows);
    taken->rows = NULL;
    return status;
}
