/* Temporary folders. They are in memory where the system offers that, because tests of durability sync a great deal. */
#include "support/scratch.h"

#include "support/suite.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX];

void scratch_enter(void)
{
    (void)snprintf(folder, sizeof folder, "%s/rowtap-test-XXXXXX", access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0);
}

void scratch_leave(void)
{
    REQUIRE(chdir("/") == 0);
    scratch_remove(folder);
}

void scratch_remove(const char *path)
{
    DIR *directory = unlink(path) == 0 ? NULL : opendir(path);
    if (!directory)
        return;
    for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        char inside[PATH_MAX];
        (void)snprintf(inside, sizeof inside, "%s/%s", path, entry->d_name);
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            scratch_remove(inside);
    }
    closedir(directory);
    REQUIRE(rmdir(path) == 0);
}

int64_t scratch_size(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 ? facts.st_size : -1;
}

buffer scratch_read(const char *path)
{
    buffer contents = {0};
    FILE *file = fopen(path, "rb");
    if (!file)
        ck_abort_msg("cannot read %s", path);
    size_t size = (size_t)scratch_size(path);
    REQUIRE(buffer_room(&contents, size));
    contents.size = fread(contents.data, 1, size, file);
    REQUIRE(fclose(file) == 0 && contents.size == size);
    return contents;
}

void scratch_write(const char *path, rowtap_bytes contents)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        ck_abort_msg("cannot write %s", path);
    REQUIRE(contents.size == 0 || fwrite(contents.data, contents.size, 1, file) == 1);
    REQUIRE(fclose(file) == 0);
}
