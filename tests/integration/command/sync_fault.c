/* Preloaded into the command, this strikes at the Nth sync of its output: after a batch is written, and before its
 * offset is stored. SYNC_FAULT is "N kill FILE" or "N fail FILE". */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_long syncs;

static int is_file(int descriptor, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

__attribute__((visibility("default"))) int strike(int descriptor) __asm__("fdatasync");

int strike(int descriptor)
{
    char *fault = getenv("SYNC_FAULT");
    long nth = fault ? strtol(fault, &fault, 10) : 0;
    if (nth == 0 || !is_file(descriptor, fault + strlen(" kill ")) || ++syncs != nth)
        return fsync(descriptor);
    if (strncmp(fault, " kill ", strlen(" kill ")) == 0)
        kill(getpid(), SIGKILL);
    errno = EIO;
    return -1;
}
