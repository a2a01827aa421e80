/* The capture's offset, as the commits of a delta file hold it: whole in the first and in a few others, and otherwise
 * as the change from the one before. */
#ifndef ROWTAP_CHAIN_DELTA_OFFSET_H
#define ROWTAP_CHAIN_DELTA_OFFSET_H

#include <rowtap/offset.h>

#include "chain/delta/files.h"

typedef struct delta_offset {
    rowtap_offset *offset;
    size_t whole_bytes;   /* of the last whole one */
    size_t changed_bytes; /* of the changes since */
} delta_offset;

/* That of the commit that ends at `end`; all zero before the first. The caller frees out->offset, also on failure. */
rowtap_status delta_offset_read(const chain_store *store, const delta_mark *end, delta_offset *out,
                                rowtap_error **error);

#endif
