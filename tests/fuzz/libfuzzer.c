/* Joins a target to libFuzzer. Its generated seeds are written to the folder that ROWTAP_FUZZ_CORPUS names. */
#include "fuzz/fuzz.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argument_count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_add_seed(rowtap_bytes seed)
{
    static unsigned count;
    const char *corpus = getenv("ROWTAP_FUZZ_CORPUS");
    if (!corpus)
        return;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/generated-%u", corpus, count++);
    FILE *file = fopen(path, "wb");
    FUZZ_CHECK(file);
    FUZZ_CHECK(seed.size == 0 || fwrite(seed.data, seed.size, 1, file) == 1);
    FUZZ_CHECK(fclose(file) == 0);
}

int LLVMFuzzerInitialize(int *argument_count, char ***arguments)
{
    (void)argument_count;
    (void)arguments;
    fuzz_seeds();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one(bytes_of(data, size));
    return 0;
}
