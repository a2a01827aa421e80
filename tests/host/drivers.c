/* The only place in the test programs that knows which drivers were built. */
#include "drivers.h"

#ifdef WITH_POSTGRES
#include <rowtap/postgres.h>
#endif
#ifdef WITH_MYSQL
#include <rowtap/mysql.h>
#endif
#ifdef WITH_CHAIN
#include <rowtap/chain.h>
#endif

#include <stdio.h>
#include <string.h>

const rowtap_driver *driver_named(const char *name, rowtap_error **error)
{
#ifdef WITH_POSTGRES
    if (strcmp(name, "postgres") == 0)
        return rowtap_postgres_driver();
#endif
#ifdef WITH_MYSQL
    if (strcmp(name, "mysql") == 0)
        return rowtap_mysql_driver();
#endif
#ifdef WITH_CHAIN
    if (strcmp(name, "chain") == 0)
        return rowtap_chain_driver();
#endif
    rowtap_error_set(error, ROWTAP_BAD_USAGE, "this build has no %s driver", name);
    return NULL;
}

rowtap_status config_of_words(const rowtap_driver *driver, char **words, rowtap_config **out, rowtap_error **error)
{
    rowtap_status status = rowtap_config_new(driver, out, error);
    for (; status == ROWTAP_OK && *words; words++) {
        char *value = strchr(*words, '=');
        char key[64];
        snprintf(key, sizeof key, "%.*s", (int)strcspn(*words, "="), *words);
        status = rowtap_config_set(*out, key, value ? value + 1 : NULL, error);
    }
    return status;
}
