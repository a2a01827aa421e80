/* A target stores a capture's batches together with their offset, and gives the newest offset back after a restart.
 * The built-in targets use nothing but this table, and rowtap/pipeline.h runs a capture into any of them.
 * docs/targets.md is the manual. */
#ifndef ROWTAP_TARGET_H
#define ROWTAP_TARGET_H

#include <rowtap/batch.h>
#include <rowtap/config.h>

ROWTAP_BEGIN_DECLS

typedef enum rowtap_target_access {
    /* To write. It makes what is missing, and locks out or fences any other writer. */
    ROWTAP_TARGET_WRITE = 1,
    /* The same after ROWTAP_DISCONNECTED, when the lock may still be held by this writer's own lost connection. */
    ROWTAP_TARGET_RECONNECT = 2,
    /* To read the stored offset, also beside a writer. It makes and changes nothing. */
    ROWTAP_TARGET_READ = 3,
    /* The same, but it keeps writers out, and fails if there is one. */
    ROWTAP_TARGET_HOLD = 4,
} rowtap_target_access;

static inline bool rowtap_target_writes(rowtap_target_access access)
{
    return access == ROWTAP_TARGET_WRITE || access == ROWTAP_TARGET_RECONNECT;
}

/* What `open` says of a target. The library makes it, so it may grow at its end. What it points to belongs to the
 * target. */
typedef struct rowtap_target_state {
    /* Given to `open`: a random number that stays the same when a run reconnects, so that it can tell its own lock from
     * another writer's. The other members start as zero. */
    uint64_t run_id;
    const rowtap_offset *offset; /* the newest that is stored, or NULL; it must live until the first write */
    /* Where the offset is kept, as a full path or a URI, with no secret. It must be the same on every run, since the
     * name of the source's slot is derived from it. NULL if no offset is kept, which makes the capture temporary. */
    const char *place;
    bool lacks_schemas; /* no reader has had the schema events of `offset`, so they are sent again */
} rowtap_target_state;

/* All functions but `sync` and `write_metrics` are called by one thread at a time. None may wait for a server for much
 * longer than link.timeout_ms. When one fails with ROWTAP_DISCONNECTED, the target is closed and opened again, and the
 * capture goes back to the offset that it then has. So a target need not know whether a lost commit took effect. */
typedef struct rowtap_target {
    size_t size;
    const char *name;
    void *context; /* for `open` */

    /* While batches keep coming, they share one commit for up to this long. With 0, each has its own. */
    int commit_ms;
    /* A commit may fall inside one of the source's transactions, once it is four times `commit_ms` late. Otherwise it
     * waits for the end of that transaction, however long. */
    bool splits_transactions;

    /* Checks the options, and then opens what the option `to` names. `config` lives until the close. The target may
     * give it defaults of its own, such as `accept`, and logs through it. After a failure there is nothing to close. */
    rowtap_status (*open)(void *context, rowtap_config *config, rowtap_target_access access, void **out,
                          rowtap_target_state *state, rowtap_error **error);

    /* Adds a batch to the next commit. After a failure here or in `commit`, neither is called again. */
    rowtap_status (*write)(void *target, const rowtap_batch *batch, rowtap_error **error);

    /* Stores the batches since the last commit, and the offset of the last of them: all or nothing. Unless the target
     * has `sync`, they are durable when this returns. */
    rowtap_status (*commit)(void *target, const rowtap_offset *offset, rowtap_error **error);

    /* Discards what was not committed, and frees the target. */
    void (*close)(void *target);

    /* The rest is optional. */

    /* Makes the commits so far durable, on a thread of its own, so that writing never waits for the disk. It is called
     * soon after a commit, an `idle` and the `finish`. It sets *durable to the newest durable offset, which the caller
     * frees, or leaves it NULL if there is no newer one. */
    rowtap_status (*sync)(void *target, rowtap_offset **durable, rowtap_error **error);

    /* Called about ten times a second while no batch comes, also when some are not committed yet. */
    rowtap_status (*idle)(void *target, rowtap_error **error);

    /* Called after the last commit of a run, also of one that failed other than by ROWTAP_DISCONNECTED. `in_haste` says
     * that the host has stopped the run, and should not be kept waiting. */
    rowtap_status (*finish)(void *target, bool in_haste, rowtap_error **error);

    /* Writes statistics as rowtap_capture_write_metrics does. It may be called from any thread. */
    rowtap_status (*write_metrics)(void *target, const char *name, rowtap_sink *sink, void *context,
                                   rowtap_error **error);

    /* Asks a target's server whether it is still there, after stats.interval_ms with nothing to write or commit. */
    rowtap_status (*ping)(void *target, rowtap_error **error);

    /* A target that keeps tables may have these four, with which `rowtap verify` compares it with its source. They are
     * called after an open with ROWTAP_TARGET_READ, and see the tables as they were at its offset.
     *
     * Gives a table's name in events, and its state: "copying", "live", "stale", "set-aside" or "removed". They live
     * until the close. Returns false past the last. */
    bool (*list_table)(void *target, size_t index, const char **name, const char **state);
    /* Starts on one table, whose name lives until it is done. `schema` is NULL where column lists or masks apply, so
     * that only the rows can say what columns they have. `sink` gets each difference in one piece, as a JSON line of
     * docs/replica.md. */
    rowtap_status (*compare_start)(void *target, const char *name, const rowtap_schema *schema, rowtap_sink *sink,
                                   void *context, rowtap_error **error);
    /* Takes some of the source's rows, as reads. This and compare_start return ROWTAP_END, after a line that says why,
     * if the rows cannot be compared; the table is then done. */
    rowtap_status (*compare_rows)(void *target, const rowtap_batch *rows, rowtap_error **error);
    /* Says that those were all. */
    rowtap_status (*compare_finish)(void *target, rowtap_error **error);

    /* Called before `close` when a first start is refused for its settings: the target has no offset, and nothing was
     * written to it. It removes what `open` has made, and nothing that was there before. */
    void (*abandon)(void *target);
} rowtap_target;

/* The newest offset that the target has stored, or NULL. It works beside a running capture. The caller frees *out. */
ROWTAP_API rowtap_status rowtap_target_read_offset(const rowtap_config *config, const rowtap_target *target,
                                                   rowtap_offset **out, rowtap_error **error);

/* Removes what the source keeps for the capture into this target, such as its slot and publication. The target keeps
 * its data. Fails with ROWTAP_BAD_USAGE while that capture runs. */
ROWTAP_API rowtap_status rowtap_target_drop(const rowtap_config *config, const rowtap_target *target,
                                            rowtap_error **error);

/* The built-in targets, by the library that has them and the form of the option `to`. They live for ever.
 * rowtap_target_for, in rowtap/registry.h, picks one by that option. */

/* librowtap-target-files: FILE, or standard output without `to`. The option `state` says where the offset is kept. */
ROWTAP_API const rowtap_target *rowtap_file_target(void);
/* librowtap-target-files: files:DIR */
ROWTAP_API const rowtap_target *rowtap_files_target(void);
/* librowtap-target-sqlite: sqlite:FILE */
ROWTAP_API const rowtap_target *rowtap_sqlite_target(void);
/* librowtap-target-postgres: postgresql://USER@HOST:PORT/DATABASE */
ROWTAP_API const rowtap_target *rowtap_postgres_target(void);
/* librowtap-target-kafka: kafka://HOST:PORT[,HOST:PORT] */
ROWTAP_API const rowtap_target *rowtap_kafka_target(void);
/* librowtap-chain: chain:DIR */
ROWTAP_API const rowtap_target *rowtap_chain_target(void);

ROWTAP_END_DECLS
#endif
