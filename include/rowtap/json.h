/* JSON lines, as docs/json.md describes them. These keep no state, so any thread may call them at any time. Output goes
 * to `sink` in pieces of about 64 KiB, whatever the size of a batch or a value; a piece may end inside a line, but the
 * last piece of a call never does. They fail with ROWTAP_SYSTEM_FAILED if the sink refuses a piece. */
#ifndef ROWTAP_JSON_H
#define ROWTAP_JSON_H

#include <rowtap/batch.h>
#include <rowtap/chunk.h>

ROWTAP_BEGIN_DECLS

/* One line for each event. A batch with no events does not call the sink. */
ROWTAP_API rowtap_status rowtap_json_write_batch(const rowtap_batch *batch, rowtap_sink *sink, void *context,
                                                 rowtap_error **error);

/* One line with "version", "chw", "bop" and "ts". It is for reading: only the blob can be resumed from. */
ROWTAP_API rowtap_status rowtap_json_write_offset(const rowtap_offset *offset, rowtap_sink *sink, void *context,
                                                  rowtap_error **error);

/* One line with "table", "from" and "to". */
ROWTAP_API rowtap_status rowtap_json_write_chunk(const rowtap_chunk *chunk, rowtap_sink *sink, void *context,
                                                 rowtap_error **error);

ROWTAP_END_DECLS
#endif
