/* Opens and creates a store's directory. The file `store`, which holds its identity, is created by a rename, so it
 * is either complete or absent. */
#include "chain/delta/store.h"

#include "base/error.h"
#include "chain/delta/end.h"
#include "chain/delta/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define STORE_NAME "store"
#define TEMPORARY_NAME "store.draft"
#define LOCK_NAME "writer.lock"

enum {
    STORE_IDENTITY = 1,
    STORE_DRIVER = 2,
};

static bool copy_text(char *out, size_t capacity, const char *text)
{
    if (!text || strlen(text) >= capacity)
        return false;
    memcpy(out, text, strlen(text) + 1);
    return true;
}

static rowtap_status parse_identity(block_reader *reader, chain_store *store, rowtap_error **error)
{
    chain_block block;
    TRY(block_reader_preamble(reader, NULL, error));
    store->version = (chain_version)reader->oldest_reader;
    TRY(block_reader_load(reader, CHAIN_PREAMBLE_SIZE, &block, error));
    fields in;
    if (block.kind != CHAIN_BLOCK_STORE || !fields_parse(block.head, &in) ||
        !copy_text(store->identity, sizeof store->identity, fields_text(&in, STORE_IDENTITY)) ||
        !copy_text(store->driver, sizeof store->driver, fields_text(&in, STORE_DRIVER)))
        return CHAIN_DAMAGED(reader->file, block.at, "it does not describe a store", error);
    return ROWTAP_OK;
}

/* Returns STATUS_NOT_FOUND if the file is missing. */
static rowtap_status read_identity(chain_store *store, rowtap_error **error)
{
    block_file *opened = NULL;
    TRY(block_file_open(&store->root, STORE_NAME, O_RDONLY, &opened, error));
    block_reader reader = {0};
    block_reader_start(&reader, opened, UINT64_MAX);
    block_file_free(opened);
    rowtap_status status = parse_identity(&reader, store, error);
    block_reader_free(&reader);
    return status;
}

static rowtap_status write_temporary(const chain_store *store, block_writer *writer, rowtap_error **error)
{
    buffer head = {0};
    fields_put_text(&head, STORE_IDENTITY, store->identity);
    fields_put_text(&head, STORE_DRIVER, store->driver);
    rowtap_status status = block_writer_add(writer, CHAIN_BLOCK_STORE, &head, bytes_of(NULL, 0), error);
    buffer_free(&head);
    TRY(status);
    TRY(block_writer_flush(writer, error));
    return file_sync(&writer->file->handle, error);
}

static rowtap_status replace_store_file(const chain_store *store, rowtap_error **error)
{
    block_file *temporary = NULL;
    TRY(block_file_open(&store->root, TEMPORARY_NAME, O_WRONLY | O_CREAT | O_TRUNC, &temporary, error));
    block_writer writer = {.version = store->version};
    block_writer_start(&writer, temporary, 0);
    block_file_free(temporary);
    rowtap_status status = write_temporary(store, &writer, error);
    block_writer_free(&writer);
    TRY(status);
    return folder_rename(&store->root, TEMPORARY_NAME, STORE_NAME, error);
}

static rowtap_status write_identity(chain_store *store, const char *driver, rowtap_error **error)
{
    unsigned char random[CHAIN_IDENTITY_SIZE / 2];
    if (getentropy(random, sizeof random) != 0)
        return FAIL(error, ROWTAP_SYSTEM_FAILED, "the system gave no random bytes for the store's identity");
    for (size_t i = 0; i < 2 * sizeof random; i++)
        store->identity[i] = "0123456789abcdef"[random[i / 2] >> i % 2 * 4 & 0xf];
    if (!copy_text(store->driver, sizeof store->driver, driver))
        return FAIL(error, ROWTAP_BAD_USAGE, "the driver's name is too long for a chain store");

    return replace_store_file(store, error);
}

rowtap_status chain_store_upgrade(chain_store *store, chain_version version, rowtap_error **error)
{
    store->version = version;
    TRY(replace_store_file(store, error));
    return folder_sync(&store->root, error);
}

static rowtap_status find_root(const char *directory, bool create, chain_store **out, rowtap_error **error)
{
    chain_store *store = memory_new(1, sizeof *store + strlen(directory) + 1);
    if (!store)
        return FAIL_NO_MEMORY(error);
    *out = store;
    const char *path = memcpy(store + 1, directory, strlen(directory));
    rowtap_status status = folder_find(&store->root, path, create, error);
    if (status != STATUS_NOT_FOUND)
        return status;
    char text[ERRNO_TEXT_SIZE];
    return FAIL(error, ROWTAP_BAD_USAGE, "cannot use \"%s\" as a chain store: %s\n%s", path, errno_text(errno, text),
                create ? "Name a directory, or a new one in a directory that exists."
                       : "Name the directory that a capture writes with --to chain:DIR.");
}

static rowtap_status finish_open(rowtap_status status, chain_store **out)
{
    if (status != ROWTAP_OK) {
        chain_store_close(*out);
        *out = NULL;
    }
    return status;
}

rowtap_status chain_store_open(const char *directory, chain_store **out, rowtap_error **error)
{
    *out = NULL;
    rowtap_status status = find_root(directory, false, out, error);
    if (status == ROWTAP_OK)
        status = read_identity(*out, error);
    if (status == STATUS_NOT_FOUND)
        status =
            FAIL(error, ROWTAP_BAD_USAGE,
                 "%s holds no chain store\nName the directory that a capture writes with --to chain:DIR.", directory);
    return finish_open(status, out);
}

rowtap_status chain_store_open_source(const rowtap_config *config, chain_store **out, rowtap_error **error)
{
    const char *directory = text_after(rowtap_config_get(config, "source"), "chain:");
    *out = NULL;
    if (!directory || !*directory)
        return FAIL(error, ROWTAP_BAD_USAGE, "the source names no chain store\nWrite it as chain:DIRECTORY.");
    return chain_store_open(directory, out, error);
}

static rowtap_status take_lock(const chain_store *store, file *lock, rowtap_error **error)
{
    *lock = file_named(&store->root, LOCK_NAME);
    TRY(file_open(lock, O_RDWR | O_CREAT, error));
    rowtap_status status = file_try_lock(lock, false, error);
    if (status != STATUS_NOT_NOW)
        return status;
    return FAIL(error, ROWTAP_BAD_USAGE,
                "the chain store %s has a writer already\nStop that capture, or give each its own directory.",
                store->root.path);
}

/* A store gets its identity file before its mark. So a file called `mark` in a directory with no identity belongs to
 * someone else, and must not be overwritten. */
static rowtap_status refuse_foreign_mark(const chain_store *store, rowtap_error **error)
{
    file mark = file_named(&store->root, DELTA_MARK_NAME);
    TRY(file_open(&mark, O_RDONLY, error));
    if (!file_is_open(&mark))
        return ROWTAP_OK;
    file_close(&mark);
    return FAIL(error, ROWTAP_BAD_USAGE,
                "%s is no chain store, and has a file \"" DELTA_MARK_NAME "\"\nGive the store a directory of its own.",
                store->root.path);
}

/* Creates whatever a new store lacks. Until it has a log, a store may still be reused for another kind of source. */
static rowtap_status create_missing(chain_store *store, const char *driver, rowtap_error **error)
{
    uint64_t first = 0;
    uint64_t last = 0;
    TRY(delta_file_span(store, &first, &last, error));
    rowtap_status status = read_identity(store, error);
    if (status_failed(status))
        return status;
    if (status == STATUS_NOT_FOUND && last)
        return FAIL(error, ROWTAP_BAD_OFFSET,
                    "%s/" STORE_NAME " is missing\nRestore the file from a backup, or capture into a new directory.",
                    store->root.path);
    if (last)
        return ROWTAP_OK;
    if (status == STATUS_NOT_FOUND)
        TRY(refuse_foreign_mark(store, error));
    TRY(folder_make(&store->root, DELTA_FOLDER, error));
    if (status == STATUS_NOT_FOUND || !text_equal(store->driver, driver))
        TRY(write_identity(store, driver, error));
    TRY(folder_sync(&store->root, error));
    return folder_sync_parent(&store->root, error);
}

rowtap_status chain_store_claim(const char *directory, const char *driver, file *lock, chain_store **out,
                                rowtap_error **error)
{
    *out = NULL;
    rowtap_status status = find_root(directory, true, out, error);
    if (status == ROWTAP_OK)
        status = take_lock(*out, lock, error);
    if (status == ROWTAP_OK)
        status = create_missing(*out, driver, error);
    return finish_open(status, out);
}

void chain_store_close(chain_store *store)
{
    if (store)
        folder_close(&store->root);
    memory_free(store);
}

void chain_store_unmake(const char *path)
{
    folder_unmake(path, (const char *[]){STORE_NAME, DELTA_MARK_NAME, DELTA_FOLDER, LOCK_NAME, NULL});
}
