/* Finds the current names of tables and columns that an offset knows under earlier ones, so that the rules which hide
 * data follow renames. */
#ifndef ROWTAP_DRIVERS_MYSQL_STREAM_RENAMES_H
#define ROWTAP_DRIVERS_MYSQL_STREAM_RENAMES_H

#include <rowtap/driver.h>

rowtap_status log_trace(void *log, const rowtap_earlier_table *tables, size_t count, rowtap_rename_visitor *visit,
                        void *context, rowtap_point *until, rowtap_error **error);

#endif
