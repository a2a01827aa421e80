/* The chain store as a target. Each append is a commit of its own, which never waits for the disk. */
#include <rowtap/chain.h>
#include <rowtap/target.h>

#include "base/io_error.h"
#include "base/memory.h"
#include "chain/delta/store.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct chain_target {
    rowtap_chain *chain;   /* NULL for one that is only read */
    rowtap_offset *offset; /* of one that is read or held */
    atomic_bool needs_sync;
    char full_path[PATH_MAX];
    bool is_new; /* this writer has made the directory */
} chain_target;

static rowtap_status append(void *target, const rowtap_batch *batch, rowtap_error **error)
{
    return rowtap_chain_append(((chain_target *)target)->chain, batch, NULL, error);
}

static rowtap_status commit(void *target, const rowtap_offset *offset, rowtap_error **error)
{
    (void)offset;
    (void)error;
    atomic_store(&((chain_target *)target)->needs_sync, true);
    return ROWTAP_OK;
}

static rowtap_status sync_chain(void *target, rowtap_offset **durable, rowtap_error **error)
{
    chain_target *self = target;
    return atomic_exchange(&self->needs_sync, false) ? rowtap_chain_sync(self->chain, durable, error) : ROWTAP_OK;
}

static rowtap_status write_metrics(void *target, const char *name, rowtap_sink *sink, void *context,
                                   rowtap_error **error)
{
    return rowtap_chain_write_metrics(((chain_target *)target)->chain, name, sink, context, error);
}

static void abandon_chain(void *target)
{
    const chain_target *self = target;
    if (self->is_new)
        chain_store_unmake(self->full_path);
}

static void close_chain(void *target)
{
    chain_target *self = target;
    rowtap_chain_close(self->chain);
    rowtap_offset_free(self->offset);
    memory_free(self);
}

/* Reading the offset first refuses a directory whose name was only mistyped, which a writer would make. */
static rowtap_status open_parts(chain_target *self, const rowtap_config *config, rowtap_target_access access,
                                rowtap_error **error)
{
    const char *directory = text_after(rowtap_config_get(config, "to"), "chain:");
    if (!directory || !*directory)
        return FAIL(error, ROWTAP_BAD_USAGE, "--to names no store\nWrite it as --to chain:DIR.");
    if (!rowtap_target_writes(access))
        TRY(rowtap_chain_read_offset(directory, &self->offset, error));
    bool was_missing = path_is_missing(directory);
    if (access != ROWTAP_TARGET_READ)
        TRY(rowtap_chain_open(directory, config, &self->chain, error));
    self->is_new = was_missing && self->chain && !self->chain->offset;
    return realpath(directory, self->full_path) ? ROWTAP_OK : io_fail("find", directory, error);
}

static rowtap_status open_chain(void *context, rowtap_config *config, rowtap_target_access access, void **out,
                                rowtap_target_state *state, rowtap_error **error)
{
    (void)context;
    chain_target *self = memory_new(1, sizeof *self);
    if (!self)
        return FAIL_NO_MEMORY(error);
    rowtap_status status = open_parts(self, config, access, error);
    if (status != ROWTAP_OK) {
        close_chain(self);
        return status;
    }
    state->offset = self->chain ? self->chain->offset : self->offset;
    state->place = self->full_path;
    *out = self;
    return ROWTAP_OK;
}

const rowtap_target *rowtap_chain_target(void)
{
    static const rowtap_target table = {
        .size = sizeof table,
        .name = "chain",
        .splits_transactions = true,
        .open = open_chain,
        .write = append,
        .commit = commit,
        .close = close_chain,
        .sync = sync_chain,
        .write_metrics = write_metrics,
        .abandon = abandon_chain,
    };
    return &table;
}
