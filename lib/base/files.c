/* Wraps the system calls on files and directories. Descriptors are close-on-exec, and a call that a signal interrupts
 * is made again. */
#define _GNU_SOURCE /* NOLINT: for mkostemp and secure_getenv */

#include "base/files.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The host's umask narrows these. */
enum {
    FOLDER_MODE = 0777,
    FILE_MODE = 0666,
};

static const char *remedy_for(int number)
{
    switch (number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "Make room on that disk, then resume from the stored offset.";
    case EACCES:
    case EPERM:
    case EROFS:
        return "Give this account access to the directory and its files, or choose another.";
    default:
        return "Check the directory and its disk, then resume from the stored offset.";
    }
}

static rowtap_status fail_call(const char *verb, const folder *in, const char *name, rowtap_error **error)
{
    int number = errno;
    char text[ERRNO_TEXT_SIZE];
    return FAIL(error, ROWTAP_SYSTEM_FAILED, "cannot %s %s/%s: %s\n%s", verb, in->path, name, errno_text(number, text),
                remedy_for(number));
}

static int open_at(int directory, const char *name, int flags)
{
    int descriptor = NO_DESCRIPTOR;
    do
        descriptor = openat(directory, name, flags | O_CLOEXEC, FILE_MODE);
    while (descriptor < 0 && errno == EINTR);
    return descriptor;
}

static bool sync_with(int (*call)(int), int descriptor)
{
    while (call(descriptor) != 0) {
        if (errno != EINTR)
            return false;
    }
    return true;
}

rowtap_status folder_find(folder *out, const char *path, bool create, rowtap_error **error)
{
    *out = (folder){path, NO_DESCRIPTOR};
    if (!create || mkdir(path, FOLDER_MODE) == 0 || errno == EEXIST)
        out->descriptor = open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
    if (out->descriptor != NO_DESCRIPTOR)
        return ROWTAP_OK;
    return errno == ENOENT || errno == ENOTDIR ? STATUS_NOT_FOUND : fail_call("open", out, "", error);
}

rowtap_status folder_make(const folder *directory, const char *name, rowtap_error **error)
{
    if (mkdirat(directory->descriptor, name, FOLDER_MODE) != 0 && errno != EEXIST)
        return fail_call("make", directory, name, error);
    return ROWTAP_OK;
}

bool path_is_missing(const char *path)
{
    struct stat info;
    return lstat(path, &info) != 0 && errno == ENOENT;
}

void folder_unmake(const char *path, const char *const *names)
{
    int directory = open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
    if (directory < 0)
        return;
    for (; *names; names++) {
        if (unlinkat(directory, *names, 0) != 0)
            (void)unlinkat(directory, *names, AT_REMOVEDIR);
    }
    close(directory);
    (void)rmdir(path);
}

static rowtap_status visit_names(DIR *list, const file *listed, folder_visitor *visit, void *context,
                                 rowtap_error **error)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(list); /* NOLINT(concurrency-mt-unsafe): the stream is ours alone */
        if (!entry)
            return errno ? fail_call("list", listed->in, listed->name, error) : ROWTAP_OK;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            TRY(visit(context, entry->d_name, error));
    }
}

rowtap_status folder_list(const folder *directory, const char *name, folder_visitor *visit, void *context,
                          rowtap_error **error)
{
    file listed = file_named(directory, name);
    TRY(file_open(&listed, O_RDONLY | O_DIRECTORY, error));
    if (!file_is_open(&listed))
        return ROWTAP_OK;
    DIR *list = fdopendir(listed.descriptor);
    if (!list) {
        file_close(&listed);
        return FAIL_NO_MEMORY(error);
    }
    rowtap_status status = visit_names(list, &listed, visit, context, error);
    closedir(list);
    return status;
}

void folder_close(folder *directory)
{
    if (directory->descriptor != NO_DESCRIPTOR)
        close(directory->descriptor);
    directory->descriptor = NO_DESCRIPTOR;
}

/* Some file systems cannot sync a directory, and say so with EINVAL. */
static rowtap_status sync_directory(const file *handle, rowtap_error **error)
{
    if (!sync_with(fsync, handle->descriptor) && errno != EINVAL)
        return fail_call("sync", handle->in, handle->name, error);
    return ROWTAP_OK;
}

rowtap_status folder_sync_child(const folder *directory, const char *name, rowtap_error **error)
{
    file child = {directory, name, open_at(directory->descriptor, name, O_RDONLY | O_DIRECTORY)};
    if (!file_is_open(&child))
        return fail_call("open", directory, name, error);
    rowtap_status status = sync_directory(&child, error);
    file_close(&child);
    return status;
}

rowtap_status folder_sync(const folder *directory, rowtap_error **error)
{
    return sync_directory(&(file){directory, "", directory->descriptor}, error);
}

/* A parent that we may not read is not ours, so whoever made the store in it has made that durable. */
rowtap_status folder_sync_parent(const folder *directory, rowtap_error **error)
{
    if (faccessat(directory->descriptor, "..", R_OK, AT_EACCESS) != 0 && errno == EACCES)
        return ROWTAP_OK;
    return folder_sync_child(directory, "..", error);
}

rowtap_status folder_rename(const folder *directory, const char *from, const char *to, rowtap_error **error)
{
    if (renameat(directory->descriptor, from, directory->descriptor, to) != 0)
        return fail_call("replace", directory, to, error);
    return ROWTAP_OK;
}

rowtap_status folder_remove(const folder *directory, const char *name, rowtap_error **error)
{
    if (unlinkat(directory->descriptor, name, 0) != 0 && errno != ENOENT)
        return fail_call("delete", directory, name, error);
    return ROWTAP_OK;
}

rowtap_status file_open(file *handle, int flags, rowtap_error **error)
{
    handle->descriptor = open_at(handle->in->descriptor, handle->name, flags);
    if (!file_is_open(handle) && (errno != ENOENT || flags & O_CREAT))
        return fail_call("open", handle->in, handle->name, error);
    return ROWTAP_OK;
}

void file_close(file *handle)
{
    if (file_is_open(handle))
        close(handle->descriptor);
    handle->descriptor = NO_DESCRIPTOR;
}

const char *folder_temporary_path(void)
{
    const char *named = secure_getenv("TMPDIR");
    return named && *named ? named : "/var/tmp";
}

bool file_open_temporary(file *handle, folder *directory, const char *name)
{
    *directory = (folder){folder_temporary_path(), NO_DESCRIPTOR};
    buffer path = {0};
    buffer_printf(&path, "%s/rowtap-XXXXXX", directory->path);
    *handle = (file){directory, name, buffer_text(&path) ? mkostemp(path.data, O_CLOEXEC) : NO_DESCRIPTOR};
    int cause = path.failed ? ENOMEM : errno;
    if (file_is_open(handle))
        unlink(path.data);
    buffer_free(&path);
    errno = cause;
    return file_is_open(handle);
}

rowtap_status file_try_lock(const file *handle, bool shared, rowtap_error **error)
{
    if (flock(handle->descriptor, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0)
        return ROWTAP_OK;
    return errno == EWOULDBLOCK ? STATUS_NOT_NOW : fail_call("lock", handle->in, handle->name, error);
}

void file_unlock(const file *handle)
{
    (void)flock(handle->descriptor, LOCK_UN);
}

rowtap_status file_size(const file *handle, uint64_t *size, rowtap_error **error)
{
    struct stat facts;
    if (fstat(handle->descriptor, &facts) != 0)
        return fail_call("read", handle->in, handle->name, error);
    *size = (uint64_t)facts.st_size;
    return ROWTAP_OK;
}

rowtap_status file_read_at(const file *handle, uint64_t at, size_t size, buffer *out, rowtap_error **error)
{
    if (!buffer_room(out, size))
        return FAIL_NO_MEMORY(error);
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(handle->descriptor, out->data + out->size, size - done, (off_t)(at + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return fail_call("read", handle->in, handle->name, error);
        done += (size_t)MAX(got, 0);
        out->size += (size_t)MAX(got, 0);
    }
    return ROWTAP_OK;
}

/* What is appended after the size was taken is left for the next reader. */
rowtap_status file_read(const file *handle, size_t max_bytes, buffer *out, rowtap_error **error)
{
    uint64_t size = 0;
    TRY(file_size(handle, &size, error));
    if (size > max_bytes)
        return FAIL(error, ROWTAP_BAD_OFFSET, "it takes more than the limit of %zu bytes", max_bytes);
    return file_read_at(handle, 0, (size_t)size, out, error);
}

rowtap_status file_write(const file *handle, rowtap_bytes bytes, rowtap_error **error)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t wrote = write(handle->descriptor, bytes.data + done, bytes.size - done);
        if (wrote < 0 && errno != EINTR)
            return fail_call("write", handle->in, handle->name, error);
        done += (size_t)MAX(wrote, 0);
    }
    return ROWTAP_OK;
}

rowtap_status file_write_at(const file *handle, uint64_t at, rowtap_bytes bytes, rowtap_error **error)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t wrote = pwrite(handle->descriptor, bytes.data + done, bytes.size - done, (off_t)(at + done));
        if (wrote < 0 && errno != EINTR)
            return fail_call("write", handle->in, handle->name, error);
        done += (size_t)MAX(wrote, 0);
    }
    return ROWTAP_OK;
}

rowtap_status file_cut(const file *handle, uint64_t size, rowtap_error **error)
{
    while (ftruncate(handle->descriptor, (off_t)size) != 0) {
        if (errno != EINTR)
            return fail_call("shorten", handle->in, handle->name, error);
    }
    return ROWTAP_OK;
}

rowtap_status file_sync(const file *handle, rowtap_error **error)
{
    if (!sync_with(fdatasync, handle->descriptor))
        return fail_call("sync", handle->in, handle->name, error);
    return ROWTAP_OK;
}
