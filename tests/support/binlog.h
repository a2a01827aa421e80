/* Writes binary logs event by event, for the cases that no server writes on demand. */
#ifndef ROWTAP_TESTS_BINLOG_H
#define ROWTAP_TESTS_BINLOG_H

#include "base/buffer.h"
#include "base/cursor.h"

/* Zero it, and set `checksums`. The caller frees `bytes`. */
typedef struct log_writer {
    bool checksums;
    uint64_t offset; /* of the next event in its file */
    buffer bytes;
} log_writer;

/* What a dump of binlog.<file> starts with: a rotation and a format description. */
void write_dump_head(log_writer *log, unsigned file, uint32_t offset);

void write_event(log_writer *log, unsigned type, unsigned flags, rowtap_bytes body);

/* The UUID's bytes are all 0xab. */
void write_gtid(log_writer *log, uint64_t number, uint64_t time_us);
void write_query(log_writer *log, const char *text);
void write_commit(log_writer *log);

/* For the table db.<name>, which has one TINYINT column. */
void write_table_map(log_writer *log, uint64_t id, const char *name);
void write_insert(log_writer *log, uint64_t id, uint8_t value, bool ends_statement);

/* Splits off the next event, by the size in its header. */
rowtap_bytes split_event(cursor *in);

#endif
