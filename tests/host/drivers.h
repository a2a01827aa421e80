/* The built-in drivers and their options, as the test host and the benchmark take them from a command line. */
#ifndef ROWTAP_TESTS_DRIVERS_H
#define ROWTAP_TESTS_DRIVERS_H

#include <rowtap/config.h>

/* "postgres" or "mysql"; NULL, with an error, if this build lacks it. */
const rowtap_driver *driver_named(const char *name, rowtap_error **error);

/* `words` are KEY=VALUE, and end with NULL. The caller frees *out, also on failure. */
rowtap_status config_of_words(const rowtap_driver *driver, char **words, rowtap_config **out, rowtap_error **error);

#endif
