/* Finding today's names of tables and columns that an offset knows by earlier ones, so that filters and column rules
 * follow a rename. */
#ifndef ROWTAP_DRIVERS_POSTGRES_STREAM_RENAMES_H
#define ROWTAP_DRIVERS_POSTGRES_STREAM_RENAMES_H

#include <rowtap/driver.h>

rowtap_status pg_log_trace(void *handle, const rowtap_earlier_table *tables, size_t count, rowtap_rename_visitor *visit,
                           void *context, rowtap_point *until, rowtap_error **error);

#endif
