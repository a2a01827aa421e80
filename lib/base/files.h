/* File and directory operations, relative to one open directory. Every failure names the file and the cause. */
#ifndef ROWTAP_BASE_FILES_H
#define ROWTAP_BASE_FILES_H

#include "base/buffer.h"
#include "base/error.h"

#define NO_DESCRIPTOR (-1)

/* Files are reached through the descriptor, so the host may change its working directory. */
typedef struct folder {
    const char *path; /* borrowed */
    int descriptor;
} folder;

typedef struct file {
    const folder *in;
    const char *name;
    int descriptor;
} file;

/* Makes the directory first if `create` is set and it is missing. Returns STATUS_NOT_FOUND, with the cause in errno, if
 * there is no such directory. */
rowtap_status folder_find(folder *out, const char *path, bool create, rowtap_error **error);
void folder_close(folder *directory);

/* A directory that is there already is no failure. */
rowtap_status folder_make(const folder *directory, const char *name, rowtap_error **error);

/* Visits, in no order, the names in the directory `name`. One that is not there has none. */
typedef rowtap_status folder_visitor(void *context, const char *name, rowtap_error **error);
rowtap_status folder_list(const folder *directory, const char *name, folder_visitor *visit, void *context,
                          rowtap_error **error);

/* These fsync the directory, a directory in it, and the directory that holds it, so that new names survive a crash. */
rowtap_status folder_sync(const folder *directory, rowtap_error **error);
rowtap_status folder_sync_child(const folder *directory, const char *name, rowtap_error **error);
rowtap_status folder_sync_parent(const folder *directory, rowtap_error **error);

rowtap_status folder_rename(const folder *directory, const char *from, const char *to, rowtap_error **error);

/* A file that is not there is no failure. */
rowtap_status folder_remove(const folder *directory, const char *name, rowtap_error **error);

/* Whether nothing has this name, not even a broken link. */
bool path_is_missing(const char *path);

/* Takes back the making of a directory, as far as it can: removes these files and empty directories from it, up to a
 * NULL, and then the directory if that leaves it empty. */
void folder_unmake(const char *path, const char *const *names);

static inline file file_named(const folder *in, const char *name)
{
    return (file){in, name, NO_DESCRIPTOR};
}

static inline bool file_is_open(const file *handle)
{
    return handle->descriptor != NO_DESCRIPTOR;
}

/* `flags` are those of open(2). Without O_CREAT, a file that is not there is no failure, and stays closed. */
rowtap_status file_open(file *handle, int flags, rowtap_error **error);
void file_close(file *handle);

/* The directory for temporary files: TMPDIR, or else /var/tmp. */
const char *folder_temporary_path(void);

/* Makes a file there that only this user can open, and unlinks it at once. `directory` and `name` are borrowed, and
 * only name it in errors. Returns false, with the cause in errno, if it cannot. */
bool file_open_temporary(file *handle, folder *directory, const char *name);

/* Keeps out other holders, in this process too, until the file is unlocked or closed. Returns STATUS_NOT_NOW at once if
 * one is in the way. */
rowtap_status file_try_lock(const file *handle, bool shared, rowtap_error **error);
void file_unlock(const file *handle);

rowtap_status file_size(const file *handle, uint64_t *size, rowtap_error **error);

/* Appends `size` bytes from `at` to `out`, or fewer if the file ends first. Any thread may call it. */
rowtap_status file_read_at(const file *handle, uint64_t at, size_t size, buffer *out, rowtap_error **error);

/* Reads it all. A file of more than `max_bytes` is ROWTAP_BAD_OFFSET. */
rowtap_status file_read(const file *handle, size_t max_bytes, buffer *out, rowtap_error **error);

rowtap_status file_write(const file *handle, rowtap_bytes bytes, rowtap_error **error);
rowtap_status file_write_at(const file *handle, uint64_t at, rowtap_bytes bytes, rowtap_error **error);
rowtap_status file_cut(const file *handle, uint64_t size, rowtap_error **error);
rowtap_status file_sync(const file *handle, rowtap_error **error);

#endif
