/* A durable home for the offset, for hosts that cannot keep it with their data: a directory with a checkpoint image and
 * a journal of the changes since. Whenever the process or the machine stops, the directory holds the last commit that
 * succeeded, or the one that was under way. docs/store.md describes its files. */
#ifndef ROWTAP_STORE_H
#define ROWTAP_STORE_H

#include <rowtap/offset.h>

ROWTAP_BEGIN_DECLS

#define ROWTAP_STORE_MAX_NOTE_BYTES 65536

typedef struct rowtap_store rowtap_store;

/* Opens the store in `directory`, which is made if it is missing (its parent is not), and locks it until it is closed.
 * The caller closes *out. Fails with ROWTAP_BAD_USAGE if it is open elsewhere, and with ROWTAP_BAD_OFFSET if it is
 * damaged or too new. */
ROWTAP_API rowtap_status rowtap_store_open(const char *directory, rowtap_store **out, rowtap_error **error);
ROWTAP_API void rowtap_store_close(rowtap_store *store);

/* What was committed last, or NULL and no bytes in a new store. The results live until the next commit. */
ROWTAP_API const rowtap_offset *rowtap_store_offset(const rowtap_store *store);
ROWTAP_API rowtap_bytes rowtap_store_note(const rowtap_store *store);

/* Stores `offset`, which it retains, and `note` durably: both or neither. The note is the host's own, such as the
 * length of its output. After a failure the store stays open and usable, and until another commit succeeds, a restart
 * finds either this one or the last. */
ROWTAP_API rowtap_status rowtap_store_commit(rowtap_store *store, const rowtap_offset *offset, rowtap_bytes note,
                                             rowtap_error **error);

/* Writes a new image and deletes the journal. Commits do this by themselves when the journal has grown long. */
ROWTAP_API rowtap_status rowtap_store_checkpoint(rowtap_store *store, rowtap_error **error);

/* Reads the last committed offset with no lock and no write, so it works beside a running capture. The caller frees
 * *out, which is NULL if nothing was committed yet. Fails with ROWTAP_BAD_USAGE if there is no such directory. */
ROWTAP_API rowtap_status rowtap_store_load(const char *directory, rowtap_offset **out, rowtap_error **error);

ROWTAP_END_DECLS
#endif
