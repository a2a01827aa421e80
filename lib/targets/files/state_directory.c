/* Maps each way to open a target to a way to open its offset store. */
#include "targets/files/state_directory.h"

#include "base/files.h"
#include "base/io_error.h"

#include <stdlib.h>

/* A writer would make a directory whose name was only mistyped; reading it first refuses that. Opening it to write
 * takes the lock first and room afterwards, and a full disk must not keep a slot from being dropped. */
static rowtap_status hold(const char *path, rowtap_store **store, rowtap_error **error)
{
    TRY(rowtap_store_open(path, ROWTAP_STORE_READ, store, error));
    rowtap_store_close(*store);
    rowtap_status status = rowtap_store_open(path, ROWTAP_STORE_WRITE, store, error);
    if (status != ROWTAP_SYSTEM_FAILED)
        return status;
    error_clear(error);
    return rowtap_store_open(path, ROWTAP_STORE_READ, store, error);
}

rowtap_status state_directory_open(state_directory *out, const char *path, rowtap_target_access access,
                                   rowtap_target_state *state, rowtap_error **error)
{
    rowtap_store_mode mode = rowtap_target_writes(access) ? ROWTAP_STORE_WRITE : ROWTAP_STORE_READ;
    bool was_missing = path_is_missing(path);
    TRY(access == ROWTAP_TARGET_HOLD ? hold(path, &out->store, error)
                                     : rowtap_store_open(path, mode, &out->store, error));
    if (!realpath(path, out->full_path))
        return io_fail("find", path, error);
    out->is_new = was_missing && !out->store->offset;
    state->offset = out->store->offset;
    state->place = out->full_path;
    return ROWTAP_OK;
}

void state_directory_abandon(const state_directory *directory)
{
    if (directory->is_new)
        folder_unmake(directory->full_path, (const char *[]){"lock", NULL});
}
