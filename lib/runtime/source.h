/* What a capture needs of a source on its own. */
#ifndef ROWTAP_RUNTIME_SOURCE_H
#define ROWTAP_RUNTIME_SOURCE_H

#include <rowtap/source.h>

/* Connects, and fails if a capture at `offset`, which may be NULL, could not take the tables that `config` chooses. */
rowtap_status source_vet_tables(const rowtap_config *config, const rowtap_offset *offset, rowtap_error **error);

#endif
