/* The replication stream. A report gives what was received as "written", which only stops the server's keepalives, and
 * what the host has stored as "flushed", which moves the slot. */
#include "postgres/log/stream.h"

#include "base/error.h"

enum {
    REPORT_INTERVAL_MS = 1000,
    CONFIRM_INTERVAL_MS = 20,
};

/* When one transaction changes a catalogue row twice, PostgreSQL prunes the version between with no horizon, so a
 * standby keeps its slot valid. Decoding that transaction then fails with an internal error. */
bool pg_stream_lacks_catalogue(const pg_stream *stream)
{
    return stream->link.source->server.standby && pg_link_failed_with(&stream->link, "XX000");
}

static rowtap_status explain_failure(pg_stream *stream, rowtap_status status, rowtap_error **error)
{
    const pg_link *link = &stream->link;
    bool held = pg_link_failed_with(link, "55006");
    /* No such slot or publication, an invalidated slot, or a WAL file that was removed. */
    bool lost =
        pg_link_failed_with(link, "42704") || pg_link_failed_with(link, "55000") || pg_link_failed_with(link, "58P01");
    lost |= pg_stream_lacks_catalogue(stream);
    if (status != ROWTAP_SYSTEM_FAILED || !(held || lost || pg_link_failed_with(link, "57")))
        return status;
    status = lost ? ROWTAP_HISTORY_LOST : ROWTAP_DISCONNECTED;
    rowtap_error *cause = error ? *error : NULL;
    if (!cause)
        return status;
    *error = NULL;
    if (pg_stream_lacks_catalogue(stream))
        rowtap_error_set(error, status,
                         "the standby cannot decode its log, as when it has replayed a vacuum of catalogue rows that "
                         "the slot needs: %s\nRun rowtap drop, and start again with no offset. rowtap check says how "
                         "to protect the slot.",
                         cause->message);
    else if (lost)
        rowtap_error_set(error, status,
                         "the slot cannot be read on: %s\nRun rowtap drop, and start again with no offset.",
                         cause->message);
    else
        rowtap_error_set(error, status, "%s", cause->message);
    rowtap_error_free(cause);
    return status;
}

rowtap_status pg_stream_start(pg_stream *stream, const pg_state *state, uint64_t lsn, rowtap_error **error)
{
    pg_link *link = &stream->link;
    buffer_printf(&link->sql,
                  "START_REPLICATION SLOT \"%s\" LOGICAL %s (proto_version '1', publication_names '\"%s\"', messages "
                  "'true')",
                  state->slot, pg_lsn_print(lsn).text, state->publication);
    TRY(pg_link_send(link, error));
    PGresult *result = NULL;
    TRY(explain_failure(stream, pg_link_result(link, &result, error), error));
    stream->started = PQresultStatus(result) == PGRES_COPY_BOTH;
    PQclear(result);
    return stream->started ? ROWTAP_OK : pg_link_lose(link, "the server did not start to stream", error);
}

static char *put_lsn(char *out, uint64_t lsn)
{
    for (int shift = 56; shift >= 0; shift -= 8)
        *out++ = (char)(lsn >> shift);
    return out;
}

static rowtap_status send_report(pg_stream *stream, uint64_t flushed, bool ask, rowtap_error **error)
{
    pg_link *link = &stream->link;
    if (!link->connection)
        return pg_link_lose(link, "the stream has ended", error);
    char report[1 + 4 * 8 + 1] = {'r'}; /* the fourth number, our clock, is only for show */
    put_lsn(put_lsn(put_lsn(report + 1, MAX(stream->received, flushed)), flushed), flushed);
    report[sizeof report - 1] = ask;
    /* If the server has gone, reading finds out why. */
    if (PQputCopyData(link->connection, report, sizeof report) > 0)
        PQflush(link->connection);
    return ROWTAP_OK;
}

rowtap_status pg_stream_report(pg_stream *stream, rowtap_error **error)
{
    stream->reported = stream->confirmed;
    stream->reported_ms = clock_now_ms();
    return send_report(stream, stream->confirmed, true, error);
}

rowtap_status pg_stream_tend(pg_stream *stream, rowtap_error **error)
{
    int64_t interval_ms = stream->reported != stream->confirmed
                              ? CONFIRM_INTERVAL_MS
                              : MIN(REPORT_INTERVAL_MS, stream->link.source->timeout_ms / 8);
    return clock_now_ms() - stream->reported_ms >= interval_ms ? pg_stream_report(stream, error) : ROWTAP_OK;
}

static rowtap_status explain_end(pg_stream *stream, rowtap_error **error)
{
    pg_link *link = &stream->link;
    PGresult *result = NULL;
    rowtap_status status = explain_failure(stream, pg_link_result(link, &result, error), error);
    PQclear(result);
    if (status == ROWTAP_OK)
        return pg_link_lose(link, "the server ended the stream", error);
    pg_link_close(link);
    return status;
}

rowtap_status pg_stream_take(pg_stream *stream, pg_message *message, rowtap_error **error)
{
    pg_link *link = &stream->link;
    PQfreemem(stream->frame);
    stream->frame = NULL;
    int size = PQgetCopyData(link->connection, &stream->frame, 1);
    if (size == 0)
        return ROWTAP_TIMEOUT;
    if (size < 0)
        return size == -1 ? explain_end(stream, error) : pg_link_lose(link, PQerrorMessage(link->connection), error);
    pg_link_note_heard(link);
    TRY(pg_message_parse(bytes_of(stream->frame, (size_t)size), message, error));
    if (message->kind != PG_MESSAGE_KEEPALIVE) {
        pg_pace_note(&stream->pace, message, (size_t)size);
        return ROWTAP_OK;
    }
    stream->received = MAX(stream->received, message->lsn);
    /* A server that is shutting down waits until all that it sent is flushed, or written if no flush is reported. */
    return message->wants_reply ? send_report(stream, 0, false, error) : ROWTAP_OK;
}

rowtap_status pg_stream_await(pg_stream *stream, int64_t until_ms, rowtap_error **error)
{
    pg_link *link = &stream->link;
    int64_t rest_ends_ms = pg_pace_rest(&stream->pace, clock_now_ms());
    if (rest_ends_ms) {
        rowtap_status status = pg_link_poll(link, 0, MIN(until_ms, rest_ends_ms), error);
        if (status != ROWTAP_TIMEOUT || until_ms < rest_ends_ms)
            return status == ROWTAP_TIMEOUT ? ROWTAP_OK : status;
    }
    if (stream->reported != stream->confirmed)
        until_ms = MIN(until_ms, stream->reported_ms + CONFIRM_INTERVAL_MS);
    return pg_link_await(link, until_ms, error);
}

void pg_stream_close(pg_stream *stream)
{
    PQfreemem(stream->frame);
    stream->frame = NULL;
    pg_link_free(&stream->link);
}
