/* A table's schema as fields. The source driver's `detail` is left out. */
#ifndef ROWTAP_CHAIN_FORMAT_DEFINITION_H
#define ROWTAP_CHAIN_FORMAT_DEFINITION_H

#include <rowtap/schema.h>

#include "base/buffer.h"

/* `with_change` keeps the columns' `fill` and `previous_name`, which belong to a schema event alone. */
void definition_write(buffer *out, const rowtap_schema *schema, bool with_change);

/* The caller frees *out. Returns ROWTAP_END if the bytes are no definition. */
rowtap_status definition_read(rowtap_bytes bytes, bool with_change, rowtap_schema **out, rowtap_error **error);

#endif
