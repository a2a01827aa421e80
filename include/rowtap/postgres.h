/* The driver for PostgreSQL 14 and later, in librowtap-postgres. docs/postgres.md says how to set a server up. */
#ifndef ROWTAP_POSTGRES_H
#define ROWTAP_POSTGRES_H

#include <rowtap/config.h>

ROWTAP_BEGIN_DECLS

/* The driver lives as long as the process. Its `source` option takes any libpq URI or connection string. */
ROWTAP_API const rowtap_driver *rowtap_postgres_driver(void);

ROWTAP_END_DECLS
#endif
