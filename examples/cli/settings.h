/* From the command line to a configuration. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "arguments.h"

#include <rowtap/driver.h>

/* Lists the drivers that this build has. Gives NULL past the last. */
const rowtap_driver *settings_driver_at(size_t index);

/* Picks the driver by the scheme of SOURCE, and sets the options. The caller frees *out, also on failure. */
rowtap_status settings_load(const arguments *given, rowtap_config **out, rowtap_error **error);

#endif
