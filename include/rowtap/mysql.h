/* The driver for MySQL and MariaDB, in librowtap-mysql. docs/mysql.md says what it needs of the server. */
#ifndef ROWTAP_MYSQL_H
#define ROWTAP_MYSQL_H

#include <rowtap/config.h>

ROWTAP_BEGIN_DECLS

/* The driver lives as long as the process. Its `source` is mysql://user@host:port/database. */
ROWTAP_API const rowtap_driver *rowtap_mysql_driver(void);

ROWTAP_END_DECLS
#endif
