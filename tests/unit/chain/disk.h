/* A disk that fails on demand, and loses in a power cut whatever was not synced. It never waits for the real one. */
#ifndef ROWTAP_TESTS_DISK_H
#define ROWTAP_TESTS_DISK_H

#include <rowtap/common.h>

typedef enum disk_fault {
    DISK_ERROR,       /* one call fails with EIO */
    DISK_FULL,        /* a write gets half way, and then every call fails with ENOSPC */
    DISK_INTERRUPTED, /* one call is interrupted, or a write is short */
    DISK_FAULT_COUNT,
} disk_fault;

/* Strikes at the Nth call from now, counting from 1. */
void disk_fail_at(size_t nth, disk_fault kind);

/* Lets calls succeed again, and says whether one was struck. */
bool disk_recover(void);

/* From now on it notes what each sync makes durable, forgetting what it knew. Only one thread may then use the disk. */
void disk_watch(void);

/* Leaves only that of `path`, a file or a folder in the working directory, and ends the watch. */
void disk_lose_power(const char *path);

/* Unless NULL, it is called in each sync of a file, which fails with EIO if it returns false. */
extern bool (*disk_on_sync)(void);

#endif
