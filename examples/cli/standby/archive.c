/* Running the wrapped command. No shell is involved, so its words reach it as they were given. */
#include "standby/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    CANNOT_RUN = 126, /* as a shell exits; 127 if there is no such program */
    MAX_STRIDE = 1 << 20,
};

/* Empty if it cannot be read. */
static rowtap_bytes map_file(const char *path)
{
    struct stat facts;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (rowtap_bytes){0};
    size_t size = fstat(descriptor, &facts) == 0 ? (size_t)facts.st_size : 0;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return data == MAP_FAILED ? (rowtap_bytes){0} : (rowtap_bytes){data, size};
}

static void unmap_file(rowtap_bytes content)
{
    if (content.size)
        munmap((void *)content.data, content.size);
}

static bool holds_segment(const char *path, const char *name, segment_place *place)
{
    rowtap_bytes content = map_file(path);
    bool whole = segment_identify(name, content, place);
    unmap_file(content);
    return whole;
}

/* Sets *outcome as waitpid does, or returns an error number. The signals that rowtap ignores are restored. */
static int run(char *const *words, bool quietly, int *outcome)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    for (int output = STDOUT_FILENO; quietly && output <= STDERR_FILENO; output++)
        posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int failure = posix_spawnp(&child, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    while (!failure && waitpid(child, outcome, 0) < 0)
        failure = errno == EINTR ? 0 : errno;
    return failure;
}

rowtap_status archive_restore(archive *from, rowtap_error **error)
{
    const char *program = from->command[0];
    int outcome = 0;
    unlink(from->path);
    int failure = run(from->command, false, &outcome);
    if (failure == EAGAIN || failure == ENOMEM)
        return FAIL(error, ROWTAP_SYSTEM_FAILED, "cannot run %s: %s", program, strerror(failure));
    int status = WIFEXITED(outcome) ? WEXITSTATUS(outcome) : 0;
    if (failure || status == CANNOT_RUN || status == CANNOT_RUN + 1)
        return FAIL(error, ROWTAP_BAD_USAGE, "cannot run %s: %s\nCorrect the command after -- in restore_command.",
                    program, failure ? strerror(failure) : "it did not find a program, or may not run it");
    if (!WIFEXITED(outcome))
        return FAIL(error, ROWTAP_SYSTEM_FAILED, "%s was ended by signal %d", program, WTERMSIG(outcome));
    if (status == from->missing_status)
        return ROWTAP_END;
    if (status != 0)
        return FAIL(error, ROWTAP_SYSTEM_FAILED,
                    "%s failed for %s with exit status %d\nIf that is how it says that the archive lacks a file, add "
                    "--missing-status %d.",
                    program, from->name, status, status);
    if (segment_is_named(from->name) ? holds_segment(from->path, from->name, &from->place)
                                     : access(from->path, R_OK) == 0)
        return ROWTAP_OK;
    return FAIL(error, ROWTAP_SYSTEM_FAILED,
                "%s succeeded, but %s is not the whole of %s\nUnless the file is still being archived, check it and "
                "the command.",
                program, from->path, from->name);
}

static rowtap_bytes map_neighbour(const archive *from, const char *name)
{
    const char *slash = strrchr(from->path, '/');
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - from->path) : 0, from->path, name);
    return map_file(path);
}

segment_dangers archive_read_dangers(const archive *from)
{
    rowtap_bytes content = map_file(from->path);
    rowtap_bytes before = {0};
    segment_place near = from->place;
    for (; segment_continues(content) && !before.size && near.timeline > 0; near.timeline--) {
        char name[SEGMENT_NAME_SIZE];
        segment_name_near(&near, -1, name);
        before = map_neighbour(from, name);
    }
    segment_dangers dangers = segment_read(&from->place, content, before);
    unmap_file(before);
    unmap_file(content);
    return dangers;
}

bool archive_was_restored_before(const archive *from)
{
    rowtap_bytes content = map_file(from->path);
    rowtap_bytes kept = map_neighbour(from, from->name);
    bool same = content.size && content.size == kept.size && memcmp(content.data, kept.data, kept.size) == 0;
    unmap_file(kept);
    unmap_file(content);
    return same;
}

/* One segment's name takes another's place, so the words keep their lengths and gain only hexadecimal digits. */
static bool has_segment(const archive *from, int64_t distance)
{
    char name[SEGMENT_NAME_SIZE];
    segment_name_near(&from->place, distance, name);
    size_t count = 0;
    while (from->command[count])
        count++;
    char **words = calloc(count + 1, sizeof *words);
    size_t copied = 0;
    for (; words && copied < count && (words[copied] = strdup(from->command[copied])); copied++) {
        for (char *at = words[copied]; (at = strstr(at, from->name)); at += SEGMENT_NAME_SIZE - 1)
            memcpy(at, name, SEGMENT_NAME_SIZE - 1);
    }
    int outcome = 0;
    segment_place place;
    unlink(from->path);
    bool has = count && copied == count && run(words, true, &outcome) == 0 && outcome == 0 &&
               holds_segment(from->path, name, &place);
    while (copied > 0)
        free(words[--copied]);
    free(words);
    return has;
}

uint64_t archive_find_end(const archive *from, uint64_t known)
{
    const segment_place *place = &from->place;
    int64_t last = known > place->start + place->size ? (int64_t)((known - place->start) / place->size) - 1 : 0;
    int64_t stride = 1;
    for (; stride < MAX_STRIDE && has_segment(from, last + stride); stride *= 2)
        last += stride;
    while (stride /= 2)
        last += has_segment(from, last + stride) ? stride : 0;
    return place->start + (uint64_t)(last + 1) * place->size;
}
