/* Statistics in the Prometheus text format: base units, `_total` on counters, and each family in one piece. A figure
 * that is not known has no sample. */
#include <rowtap/capture.h>

#include "base/buffer.h"
#include "base/error.h"

#include <inttypes.h>

typedef struct page {
    buffer text;
    const char *capture;
    const char *family;
} page;

static void start_family(page *out, const char *name, const char *help)
{
    out->family = name;
    buffer_printf(&out->text, "# HELP rowtap_%s %s\n# TYPE rowtap_%s %s\n", name, help, name,
                  strstr(name, "_total") ? "counter" : "gauge");
}

static void put_label(page *out, const char *start, const char *value)
{
    buffer_printf(&out->text, "%s=\"", start);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            buffer_append_byte(&out->text, '\\');
        buffer_append(&out->text, *value == '\n' ? "n" : value, 1);
    }
    buffer_append_byte(&out->text, '"');
}

static void start_sample(page *out, const char *table)
{
    buffer_printf(&out->text, "rowtap_%s", out->family);
    if (out->capture)
        put_label(out, "{capture", out->capture);
    if (table)
        put_label(out, out->capture ? ",table" : "{table", table);
    buffer_append_text(&out->text, out->capture || table ? "} " : " ");
}

static void put_sample(page *out, const char *table, uint64_t value)
{
    start_sample(out, table);
    buffer_printf(&out->text, "%" PRIu64 "\n", value);
}

static void put_single(page *out, const char *name, const char *help, uint64_t value)
{
    start_family(out, name, help);
    put_sample(out, NULL, value);
}

static void put_seconds(page *out, const char *name, const char *help, int64_t value_ms)
{
    start_family(out, name, help);
    start_sample(out, NULL);
    buffer_printf(&out->text, "%" PRId64 ".%03" PRId64 "\n", value_ms / 1000, value_ms % 1000);
}

static void put_replay(page *out, const rowtap_stats *stats)
{
    put_single(out, "replay_paused", "1 while the standby's replay is paused.", stats->replay >= ROWTAP_REPLAY_PAUSED);
    put_single(out, "replay_stuck", "1 while catching up will not end that.", stats->replay == ROWTAP_REPLAY_STUCK);
    put_single(out, "replay_pauses_total", "Pauses of replay that were seen to begin.", stats->replay_pauses);
    if (stats->replay_lag_bytes >= 0)
        put_single(out, "replay_lag_bytes", "Log that is received or archived, and not yet replayed.",
                   (uint64_t)stats->replay_lag_bytes);
    if (stats->replay_lag_ms >= 0)
        put_seconds(out, "replay_lag_seconds", "The age of the last commit that was replayed.", stats->replay_lag_ms);
}

static void put_capture(page *out, const rowtap_stats *stats)
{
    put_single(out, "buffered_bytes", "Bytes in batches that wait to be polled.", stats->buffered_bytes);
    put_single(out, "memory_limit_bytes", "The cap on buffered rows.", stats->max_bytes);
    put_single(out, "chunk_retries_total", "Reads that were thrown away and made again.", stats->chunk_retries);
    put_single(out, "reconnects_total", "Times that the links were made again.", stats->reconnects);
    put_single(out, "order_mismatches_total", "Keys that the comparator would have misplaced.",
               stats->order_mismatches);
    if (stats->lag_ms < 0)
        return;
    put_single(out, "lag_bytes", "Log that is still to be read.", (uint64_t)stats->lag_bytes);
    put_single(out, "retained_log_bytes", "Log that the server keeps.", (uint64_t)stats->retained_bytes);
    put_seconds(out, "lag_seconds", "How far the newest batch is behind the server.", stats->lag_ms);
    if (stats->replay)
        put_replay(out, stats);
}

static void put_tables(page *out, rowtap_capture *capture)
{
    static const char *const families[][2] = {
        {"table_snapshot_done", "1 once the table's snapshot is done."},
        {"table_set_aside", "1 while the table is set aside."},
        {"table_estimated_rows", "The table's rows, by the server's statistics."},
        {"table_rows_read_total", "Rows that the snapshot has read."},
        {"table_changes_total", "Changes that have come from the log."},
        {"table_bytes_total", "Bytes of the values in rows and changes."},
    };
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        start_family(out, families[family][0], families[family][1]);
        rowtap_table_stats table = {.size = sizeof table};
        for (size_t i = 0; rowtap_capture_table_stats(capture, i, &table); i++) {
            uint64_t values[] = {table.snapshot_done, table.set_aside, table.estimated_rows,
                                 table.rows_read,     table.changes,   table.bytes};
            put_sample(out, table.name, values[family]);
        }
    }
}

rowtap_status rowtap_capture_write_metrics(rowtap_capture *capture, const char *name, rowtap_sink *sink, void *context,
                                           rowtap_error **error)
{
    rowtap_stats stats = {.size = sizeof stats};
    rowtap_capture_stats(capture, &stats);
    page out = {.capture = name};
    put_capture(&out, &stats);
    put_tables(&out, capture);

    rowtap_status status = ROWTAP_OK;
    if (out.text.failed)
        status = FAIL_NO_MEMORY(error);
    else if (!sink(context, buffer_bytes(&out.text)))
        status = FAIL(error, ROWTAP_SYSTEM_FAILED, "the metrics could not be written");
    buffer_free(&out.text);
    return status;
}
