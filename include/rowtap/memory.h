/* A database in memory, with a log and a driver, so that a host can test itself with no server. Any thread may use a
 * database at any time; a transaction is used by one thread at a time. docs/drivers.md has an example. */
#ifndef ROWTAP_MEMORY_H
#define ROWTAP_MEMORY_H

#include <rowtap/config.h>

ROWTAP_BEGIN_DECLS

typedef struct rowtap_memory rowtap_memory;
typedef struct rowtap_memory_transaction rowtap_memory_transaction;

/* Offsets and chunks belong to the database of this `name`. The caller frees *out, after everything that uses it. */
ROWTAP_API rowtap_status rowtap_memory_new(const char *name, rowtap_memory **out, rowtap_error **error);
ROWTAP_API void rowtap_memory_free(rowtap_memory *database);

/* The driver for rowtap_config_new. It needs no `source` option, and lives as long as the database. */
ROWTAP_API const rowtap_driver *rowtap_memory_driver(rowtap_memory *database);

/* Makes an empty table, keyed or keyless, like `schema`. `order` is the collation of its text keys, or NULL for
 * code-point order, and must outlive the database. */
ROWTAP_API rowtap_status rowtap_memory_create_table(rowtap_memory *database, const rowtap_schema *schema,
                                                    const rowtap_comparator *order, rowtap_error **error);

/* The number of commits so far. In decimal, it is the POS of the `start` and `until` options. */
ROWTAP_API uint64_t rowtap_memory_position(rowtap_memory *database);

/* Breaks every open link, as a restart of a server would. */
ROWTAP_API void rowtap_memory_disconnect(rowtap_memory *database);

/* A transaction gathers its writes and applies them all at its commit, so it blocks nobody. The caller ends *out with
 * a commit or a rollback. */
ROWTAP_API rowtap_status rowtap_memory_begin(rowtap_memory *database, rowtap_memory_transaction **out,
                                             rowtap_error **error);

/* Frees the transaction, also on failure, and then nothing was written. Fails with ROWTAP_BAD_USAGE for a duplicate key
 * or a missing row, and with ROWTAP_TABLE_CHANGED if another transaction has added a column meanwhile. */
ROWTAP_API rowtap_status rowtap_memory_commit(rowtap_memory_transaction *transaction, rowtap_error **error);
ROWTAP_API void rowtap_memory_rollback(rowtap_memory_transaction *transaction);

/* `table` is a name as events show it. A `row` has one value for each column, and a `key` one for each key part; the
 * key of a keyless table is the whole row. Types are taken from the schema. A write that does not fit its table fails
 * with ROWTAP_BAD_USAGE, and leaves the transaction as it was. */
ROWTAP_API rowtap_status rowtap_memory_insert(rowtap_memory_transaction *transaction, const char *table,
                                              const rowtap_value *row, size_t column_count, rowtap_error **error);
ROWTAP_API rowtap_status rowtap_memory_update(rowtap_memory_transaction *transaction, const char *table,
                                              const rowtap_value *key, size_t key_count, const rowtap_value *row,
                                              size_t column_count, rowtap_error **error);
ROWTAP_API rowtap_status rowtap_memory_delete(rowtap_memory_transaction *transaction, const char *table,
                                              const rowtap_value *key, size_t key_count, rowtap_error **error);
ROWTAP_API rowtap_status rowtap_memory_truncate(rowtap_memory_transaction *transaction, const char *table,
                                                rowtap_error **error);
ROWTAP_API rowtap_status rowtap_memory_message(rowtap_memory_transaction *transaction, rowtap_bytes prefix,
                                               rowtap_bytes content, rowtap_error **error);

/* Existing rows get the column's `fill`, or NULL if it has none. */
ROWTAP_API rowtap_status rowtap_memory_add_column(rowtap_memory_transaction *transaction, const char *table,
                                                  const rowtap_column *column, rowtap_error **error);

ROWTAP_END_DECLS
#endif
