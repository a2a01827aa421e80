/* The offset store of a target that writes files. */
#ifndef ROWTAP_TARGETS_FILES_STATE_DIRECTORY_H
#define ROWTAP_TARGETS_FILES_STATE_DIRECTORY_H

#include <rowtap/store.h>
#include <rowtap/target.h>

#include <limits.h>

typedef struct state_directory {
    rowtap_store *store;
    char full_path[PATH_MAX];
    bool is_new; /* this writer has made it, and found no offset in it */
} state_directory;

/* Opens the store as `access` asks, and gives `state` its offset and place. The caller closes the store, also on
 * failure. */
rowtap_status state_directory_open(state_directory *out, const char *path, rowtap_target_access access,
                                   rowtap_target_state *state, rowtap_error **error);

/* Removes a store that is new. It must still be open, and have had no commit. */
void state_directory_abandon(const state_directory *directory);

#endif
