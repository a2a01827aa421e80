/* An error names the column and never shows the value, which may be private. */
#include "mysql/value/slot.h"

rowtap_status slot_fail(const table_model *model, const column_model *column, bool out_of_memory, rowtap_error **error)
{
    if (out_of_memory)
        return FAIL_NO_MEMORY(error);
    if (column->encoding.charset[0] && !column_is_binary(column))
        return FAIL(error, ROWTAP_BAD_DATA,
                    "column %s of %s.%s holds bytes that are not text in its character set, %s\n"
                    "Correct the value, or give the column its true character set or a binary type; then run once "
                    "with copy_again=%s.%s.",
                    column->name, model->space, model->name, column->encoding.charset, model->space, model->name);
    return FAIL(error, ROWTAP_BAD_DATA,
                "column %s of %s.%s holds a malformed %s value\n"
                "Check the table with CHECK TABLE; then run once with copy_again=%s.%s.",
                column->name, model->space, model->name, column_type_name(column), model->space, model->name);
}
