/* Making chunks, and what a reader must check before it trusts one. */
#ifndef ROWTAP_CHUNK_CHUNK_H
#define ROWTAP_CHUNK_CHUNK_H

#include <rowtap/chunk.h>

/* Retains the schema and copies the rest. The caller frees *out. */
rowtap_status chunk_new(const rowtap_schema *schema, const rowtap_range *range, const char *identity,
                        const char *key_order, rowtap_chunk **out, rowtap_error **error);

/* The source that it was planned on, and the name of the comparator. They live as long as the chunk. */
const char *chunk_identity(const rowtap_chunk *chunk);
const char *chunk_key_order(const rowtap_chunk *chunk);

#endif
