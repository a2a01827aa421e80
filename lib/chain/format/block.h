/* Files of blocks, which is what every file of a store is: a preamble with the format's version, then blocks end to
 * end. A block has a head of fields, which can be read and checked alone, and a payload, which may be compressed. */
#ifndef ROWTAP_CHAIN_FORMAT_BLOCK_H
#define ROWTAP_CHAIN_FORMAT_BLOCK_H

#include "base/files.h"

#include <stdatomic.h>

enum {
    CHAIN_PREAMBLE_SIZE = 16, /* where the first block lies */
    CHAIN_NAME_SIZE = 256,
};

typedef enum chain_block_kind {
    CHAIN_BLOCK_STORE = 1,
    CHAIN_BLOCK_MARK = 2,
    CHAIN_BLOCK_OPENING = 3,
    CHAIN_BLOCK_TABLE = 4,
    CHAIN_BLOCK_CHANGES = 5,
    CHAIN_BLOCK_PAGE = 6,
    CHAIN_BLOCK_COMMIT = 7,
    CHAIN_BLOCK_TRAILER = 8,
    CHAIN_BLOCK_JUMP = 9,
    /* The kinds from 16 to 31 belong to the snapshot branch. */
    CHAIN_BLOCK_OPTIONAL = 128, /* a reader passes over the kinds from here on that it does not know */
} chain_block_kind;

/* An open file that any thread may read, retain and free. It stays readable after it is deleted. */
typedef struct chain_file {
    file handle;
    atomic_size_t references;
    char name[CHAIN_NAME_SIZE];
} chain_file;

/* `name` may lead through directories, and `in` must outlive *out, which the caller frees. `flags` are those of
 * open(2). Returns ROWTAP_END if there is no such file. */
rowtap_status chain_file_open(const folder *in, const char *name, int flags, chain_file **out, rowtap_error **error);
chain_file *chain_file_retain(const chain_file *shared);
void chain_file_free(chain_file *shared);

/* Sets the error that says so, and yields ROWTAP_BAD_OFFSET. `what` is a phrase: "a row does not fit its schema". */
#define CHAIN_DAMAGED(damaged, at, what, error)                                                                        \
    (chain_file_blame(damaged, at, what, error), (rowtap_status)ROWTAP_BAD_OFFSET)
void chain_file_blame(const chain_file *damaged, uint64_t at, const char *what, rowtap_error **error);

/* Appends blocks to one file after another. Zero it, and set `compress` if you wish. */
typedef struct chain_writer {
    chain_file *file;
    uint64_t size; /* of the file, with what is pending: where the next block goes */
    bool compress;
    buffer pending;
    buffer packed;
    struct ZSTD_CCtx_s *zstd;
} chain_writer;

/* Goes on at `size` in `to`, which it retains; at 0, with the preamble. What was pending is dropped. */
void chain_writer_start(chain_writer *writer, const chain_file *to, uint64_t size);
rowtap_status chain_writer_add(chain_writer *writer, chain_block_kind kind, const buffer *head, rowtap_bytes payload,
                               rowtap_error **error);

/* Writes what is pending. It does not sync. */
rowtap_status chain_writer_flush(chain_writer *writer, rowtap_error **error);
void chain_writer_free(chain_writer *writer);

typedef struct chain_block {
    chain_block_kind kind;
    uint64_t at;
    uint64_t end; /* where the next one lies */
    rowtap_bytes head;
    rowtap_bytes payload; /* empty until it is loaded */
    size_t payload_size;  /* once loaded */
} chain_block;

/* Reads blocks of one file after another. A zeroed reader is ready. What it gives out lives until its next call. */
typedef struct chain_reader {
    chain_file *file;
    uint64_t limit; /* nothing from here on is read; it may be raised */
    bool is_newer;  /* the last preamble was a later release's, so this one must not add to the file */
    bool ran_out;   /* the file or the limit ended inside a block */
    buffer window;
    uint64_t window_at;
    buffer unpacked;
    struct ZSTD_DCtx_s *zstd;
} chain_reader;

/* Turns to `from`, which it retains. UINT64_MAX is a fine limit for a file that is no longer written. */
void chain_reader_start(chain_reader *reader, const chain_file *from, uint64_t limit);

/* These fail with ROWTAP_BAD_OFFSET for damage, as when the file or the limit ends first. The first also does for a
 * format that is too new, and then sets *too_new, which may be NULL. */
rowtap_status chain_reader_preamble(chain_reader *reader, bool *too_new, rowtap_error **error);
rowtap_status chain_reader_head(chain_reader *reader, uint64_t at, chain_block *out, rowtap_error **error);

/* Reads the block at `at` whole. It is cheap after chain_reader_head, whose `head` it moves. */
rowtap_status chain_reader_load(chain_reader *reader, uint64_t at, chain_block *out, rowtap_error **error);
void chain_reader_free(chain_reader *reader);

#endif
