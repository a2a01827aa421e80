/* A temporary folder for one test, and whole files in it. */
#ifndef ROWTAP_TESTS_SCRATCH_H
#define ROWTAP_TESTS_SCRATCH_H

#include "base/buffer.h"

/* A fixture: makes an empty folder the working directory, and later deletes it with all that it holds. */
void scratch_enter(void);
void scratch_leave(void);

/* Deletes a file, or a folder with all that it holds, if it exists. */
void scratch_remove(const char *path);

/* The size of a file, or -1 if there is none. */
int64_t scratch_size(const char *path);

/* The caller frees the result. */
buffer scratch_read(const char *path);
void scratch_write(const char *path, rowtap_bytes contents);

#endif
