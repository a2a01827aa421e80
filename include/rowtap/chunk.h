/* A chunk: one key range of one table, with all that another process needs to read it. Immutable. */
#ifndef ROWTAP_CHUNK_H
#define ROWTAP_CHUNK_H

#include <rowtap/key.h>

ROWTAP_BEGIN_DECLS

typedef struct rowtap_chunk rowtap_chunk;

/* The results live as long as the chunk. A keyless table is one chunk, open at both ends. */
ROWTAP_API const rowtap_schema *rowtap_chunk_schema(const rowtap_chunk *chunk);
ROWTAP_API const rowtap_range *rowtap_chunk_range(const rowtap_chunk *chunk);
ROWTAP_API rowtap_bytes rowtap_chunk_serialize(const rowtap_chunk *chunk);

/* The caller frees *out. Fails with ROWTAP_BAD_OFFSET if the bytes are damaged or too new. */
ROWTAP_API rowtap_status rowtap_chunk_parse(rowtap_bytes blob, rowtap_chunk **out, rowtap_error **error);
ROWTAP_API void rowtap_chunk_free(rowtap_chunk *chunk);

ROWTAP_END_DECLS
#endif
