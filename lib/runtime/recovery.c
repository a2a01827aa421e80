/* Deciding which faults to go on after. Both ways are opt-ins, and neither is silent. */
#include "runtime/recovery.h"

#include <rowtap/driver.h>

#include "base/memory.h"

const rowtap_error *recovery_find(const recovery *mending, const char *table)
{
    for (size_t i = 0; i < mending->table_count; i++) {
        if (text_equal(mending->tables[i]->table, table))
            return mending->tables[i];
    }
    return NULL;
}

static bool is_table_fault(const rowtap_error *fault)
{
    return fault->table && (fault->status == ROWTAP_COPY_AGAIN || fault->status == ROWTAP_BAD_DATA ||
                            fault->status == ROWTAP_BAD_SETUP);
}

bool recovery_accept(recovery *mending, const rowtap_config *config, bool has_offset, rowtap_error **error)
{
    rowtap_error *fault = *error;
    if (!fault)
        return false;
    if ((fault->status == ROWTAP_HISTORY_LOST || fault->status == ROWTAP_BAD_OFFSET) && has_offset &&
        !mending->history && text_equal(rowtap_config_get(config, "on_history_lost"), "copy-again")) {
        rowtap_config_log(config, ROWTAP_SEVERITY_WARNING, "%s; copying every table again", fault->message);
        mending->history = fault;
    } else if (is_table_fault(fault) && !recovery_find(mending, fault->table) &&
               text_equal(rowtap_config_get(config, "on_table_error"), "set-aside") &&
               ARRAY_RESERVE(mending->tables, mending->table_capacity, mending->table_count + 1)) {
        rowtap_config_log(config, ROWTAP_SEVERITY_WARNING, "%s; setting %s aside", fault->message, fault->table);
        mending->tables[mending->table_count++] = fault;
    } else {
        return false;
    }
    *error = NULL;
    return true;
}

void recovery_free(recovery *mending)
{
    rowtap_error_free(mending->history);
    for (size_t i = 0; i < mending->table_count; i++)
        rowtap_error_free(mending->tables[i]);
    memory_free(mending->tables);
    *mending = (recovery){0};
}
