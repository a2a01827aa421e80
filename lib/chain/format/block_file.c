/* Shared files, and how damage in one is reported. */
#include "chain/format/block.h"

#include "base/error.h"

#include <inttypes.h>

rowtap_status chain_file_open(const folder *in, const char *name, int flags, chain_file **out, rowtap_error **error)
{
    *out = NULL;
    if (strlen(name) >= CHAIN_NAME_SIZE)
        return FAIL(error, ROWTAP_BAD_USAGE, "the name %s/%s is too long", in->path, name);
    chain_file *opened = memory_new(1, sizeof *opened);
    if (!opened)
        return FAIL_NO_MEMORY(error);
    atomic_init(&opened->references, 1);
    memcpy(opened->name, name, strlen(name));
    opened->handle = file_named(in, opened->name);
    rowtap_status status = file_open(&opened->handle, flags, error);
    if (!file_is_open(&opened->handle)) {
        memory_free(opened);
        return status == ROWTAP_OK ? ROWTAP_END : status;
    }
    *out = opened;
    return ROWTAP_OK;
}

chain_file *chain_file_retain(const chain_file *shared)
{
    chain_file *kept = (chain_file *)shared;
    if (kept)
        atomic_fetch_add(&kept->references, 1);
    return kept;
}

void chain_file_free(chain_file *shared)
{
    if (!shared || atomic_fetch_sub(&shared->references, 1) != 1)
        return;
    file_close(&shared->handle);
    memory_free(shared);
}

void chain_file_blame(const chain_file *damaged, uint64_t at, const char *what, rowtap_error **error)
{
    rowtap_error_set(error, ROWTAP_BAD_OFFSET,
                     "%s/%s is damaged at byte %" PRIu64 ": %s\nRestore the file from a backup, or capture into a new "
                     "directory.",
                     damaged->handle.in->path, damaged->name, at, what);
}
