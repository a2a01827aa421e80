/* Runs a target without libFuzzer, on its generated seeds and on the files named as arguments. Each is tried whole, and
 * then cut and changed at seeded places. */
#include "fuzz/fuzz.h"

#include "base/buffer.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    VARIANTS_PER_SEED = 200,
};

static buffer *seeds;
static size_t seed_count;
static size_t seed_capacity;

void fuzz_add_seed(rowtap_bytes seed)
{
    FUZZ_CHECK(ARRAY_RESERVE(seeds, seed_capacity, seed_count + 1));
    seeds[seed_count] = (buffer){0};
    buffer_append(&seeds[seed_count++], seed.data, seed.size);
}

static void add_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    FUZZ_CHECK(file);
    buffer contents = {0};
    for (int byte = fgetc(file); byte != EOF; byte = fgetc(file))
        buffer_append_byte(&contents, (unsigned)byte);
    FUZZ_CHECK(fclose(file) == 0 && buffer_text(&contents));
    fuzz_add_seed(buffer_bytes(&contents));
    buffer_free(&contents);
}

/* The copy has no spare room, so that a sanitizer sees any read past its end. */
static void try_copy(const buffer *seed, size_t size, size_t changed_place, uint64_t change)
{
    uint8_t *copy = memory_new(size, 1);
    FUZZ_CHECK(copy && !seed->failed);
    memcpy(copy, seed->data, size);
    if (changed_place < size)
        copy[changed_place] ^= (uint8_t)change;
    fuzz_one(bytes_of(copy, size));
    memory_free(copy);
}

static void try_variants(const buffer *seed, uint64_t *random)
{
    try_copy(seed, seed->size, SIZE_MAX, 0);
    for (size_t i = 0; i < MIN(seed->size, VARIANTS_PER_SEED); i++) {
        size_t place = seed->size <= VARIANTS_PER_SEED ? i : random_below(random, seed->size);
        try_copy(seed, place, SIZE_MAX, 0);
        try_copy(seed, seed->size, place, 1 + random_below(random, UINT8_MAX));
    }
}

int main(int argument_count, char **arguments)
{
    fuzz_seeds();
    for (int i = 1; i < argument_count; i++)
        add_file(arguments[i]);
    FUZZ_CHECK(seed_count > 0);
    uint64_t random = 1;
    for (size_t i = 0; i < seed_count; i++) {
        try_variants(&seeds[i], &random);
        buffer_free(&seeds[i]);
    }
    memory_free(seeds);
    return EXIT_SUCCESS;
}
