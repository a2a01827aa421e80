/* The layouts are those of the MySQL manual's replication protocol. */
#include "support/binlog.h"

#include <zlib.h>

enum {
    HEADER_SIZE = 19,
    ARTIFICIAL = 0x20,
    FORMAT_DESCRIPTION = 15,
};

void write_event(log_writer *log, unsigned type, unsigned flags, rowtap_bytes body)
{
    bool checksum = log->checksums || type == FORMAT_DESCRIPTION;
    size_t size = HEADER_SIZE + body.size + (checksum ? 4 : 0);
    size_t start = log->bytes.size;
    if (!(flags & ARTIFICIAL))
        log->offset += size;
    buffer_append_le(&log->bytes, 1700000000, 4);
    buffer_append_byte(&log->bytes, type);
    buffer_append_le(&log->bytes, 1, 4);
    buffer_append_le(&log->bytes, size, 4);
    buffer_append_le(&log->bytes, flags & ARTIFICIAL ? 0 : log->offset, 4);
    buffer_append_le(&log->bytes, flags, 2);
    buffer_append(&log->bytes, body.data, body.size);
    if (checksum)
        buffer_append_le(&log->bytes, crc32_z(0, (const Bytef *)log->bytes.data + start, size - 4), 4);
}

static void write_body(log_writer *log, unsigned type, unsigned flags, buffer *body)
{
    write_event(log, type, flags, bytes_of(body->data ? body->data : "", body->size));
    buffer_free(body);
}

static void append_repeated(buffer *body, unsigned byte, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_append_byte(body, byte);
}

void write_dump_head(log_writer *log, unsigned file, uint32_t offset)
{
    buffer body = {0};
    buffer_append_le(&body, offset, 8);
    buffer_printf(&body, "binlog.%06u", file);
    write_body(log, 4, ARTIFICIAL, &body);

    log->offset = offset;
    buffer_append_le(&body, 4, 2);
    append_repeated(&body, 0, 54);
    buffer_append_byte(&body, HEADER_SIZE);
    append_repeated(&body, 0, 41);
    buffer_append_byte(&body, log->checksums);
    write_body(log, FORMAT_DESCRIPTION, offset == 4 ? 0 : ARTIFICIAL, &body);
}

void write_gtid(log_writer *log, uint64_t number, uint64_t time_us)
{
    buffer body = {0};
    buffer_append_byte(&body, 0);
    append_repeated(&body, 0xab, 16);
    buffer_append_le(&body, number, 8);
    buffer_append_byte(&body, 2);
    append_repeated(&body, 0, 16);
    buffer_append_le(&body, time_us, 7);
    write_body(log, 33, 0, &body);
}

void write_query(log_writer *log, const char *text)
{
    buffer body = {0};
    append_repeated(&body, 0, 8);
    buffer_append_byte(&body, 2);
    append_repeated(&body, 0, 4);
    buffer_append(&body, "db", 3);
    buffer_append_text(&body, text);
    write_body(log, 2, 0, &body);
}

void write_commit(log_writer *log)
{
    write_event(log, 16, 0, bytes_of("\1\0\0\0\0\0\0", 8));
}

void write_table_map(log_writer *log, uint64_t id, const char *name)
{
    buffer body = {0};
    buffer_append_le(&body, id, 8);
    buffer_append(&body, "\2db", 4);
    buffer_append_byte(&body, (unsigned)strlen(name));
    buffer_append(&body, name, strlen(name) + 1);
    buffer_append(&body, "\1\1\0", 4);
    write_body(log, 19, 0, &body);
}

void write_insert(log_writer *log, uint64_t id, uint8_t value, bool ends_statement)
{
    buffer body = {0};
    buffer_append_le(&body, id, 6);
    buffer_append_le(&body, ends_statement, 2);
    buffer_append(&body, "\2\0\1\1", 5);
    buffer_append_byte(&body, value);
    write_body(log, 30, 0, &body);
}

rowtap_bytes split_event(cursor *in)
{
    cursor header = *in;
    cursor_bytes(&header, 9);
    uint64_t size = cursor_le(&header, 4);
    return cursor_bytes(in, size ? MIN(size, in->left) : in->left);
}
