/* The store's directory and the files in it. Every failure names the file and the cause. */
#ifndef ROWTAP_STORE_FILES_H
#define ROWTAP_STORE_FILES_H

#include <rowtap/error.h>

#include "base/buffer.h"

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

/* Makes the directory first if `create` is set and it is missing. */
rowtap_status folder_open(folder *out, const char *path, bool create, rowtap_error **error);
void folder_close(folder *directory);

/* Makes the names in it durable; and its own name. */
rowtap_status folder_sync(const folder *directory, rowtap_error **error);
rowtap_status folder_sync_parent(const folder *directory, rowtap_error **error);

rowtap_status folder_rename(const folder *directory, const char *from, const char *to, rowtap_error **error);

/* A file that is not there is no failure. */
rowtap_status folder_remove(const folder *directory, const char *name, rowtap_error **error);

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

/* Keeps out every other holder, in this process too, until the file is closed. */
rowtap_status file_lock(const file *handle, rowtap_error **error);

/* Reads it all. A file of more than `max_bytes` is ROWTAP_BAD_OFFSET. */
rowtap_status file_read(const file *handle, size_t max_bytes, buffer *out, rowtap_error **error);

rowtap_status file_write(const file *handle, rowtap_bytes bytes, rowtap_error **error);
rowtap_status file_sync(const file *handle, rowtap_error **error);

#endif
