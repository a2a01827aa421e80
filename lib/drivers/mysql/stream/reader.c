/* The reader's state machine. The position moves past a group only when the group's last record has been returned, so a
 * resume never misses a record. */
#include "drivers/mysql/stream/reader.h"

#include "base/assert.h"
#include "drivers/mysql/stream/ancestor_lists.h"
#include "drivers/mysql/stream/crash.h"
#include "drivers/mysql/stream/stale.h"

static sql_source *source_of(const log_reader *reader)
{
    return sql_connection_source(reader->connection);
}

static rowtap_status refuse_unfinished(const log_reader *reader, rowtap_error **error)
{
    return FAIL(error, ROWTAP_HISTORY_LOST,
                "the offset lies inside the transaction %s, which this server's binary log does not have\n"
                "Connect to a server that has it, or start a new capture.",
                reader->unfinished.label);
}

static rowtap_status open_group(log_reader *reader, rowtap_error **error)
{
    const binlog_group *group = &reader->stream.framer.group;
    unfinished_transaction *unfinished = &reader->unfinished;
    if (!unfinished->label)
        TRY(unlogged_check_group(&reader->unlogged, &reader->delivered, group, error));
    rowtap_point point = {reader->position.epoch, 0, 0};
    if (!unfinished->has_no_point)
        point = (rowtap_point){reader->position.epoch, group->point.file, group->point.offset};
    delivery_start(&reader->delivered, group, point, unfinished->ordinal);
    reader->delivered.resume_ordinal = unfinished->has_no_point ? unfinished->ordinal : 0;
    transaction_start(&reader->gathered, false);
    reader->origin = group->point;
    if (!unfinished->label)
        return binlog_position_covers(&reader->position, group, &reader->is_skipping, error);

    reader->is_skipping = !text_equal(delivery_label(&reader->delivered), unfinished->label);
    unfinished->out_of_turn |= reader->is_skipping;
    return reader->is_skipping && !unfinished->has_no_point ? refuse_unfinished(reader, error) : ROWTAP_OK;
}

static rowtap_status follow_xa(log_reader *reader, rowtap_error **error)
{
    const binlog_framer *framer = &reader->stream.framer;
    return prepared_xa_follow(&reader->prepared, framer, &(binlog_item){.ending = reader->ending}, error);
}

/* What may fail comes first, so that a failure leaves the position before the group. */
static rowtap_status pass_group(log_reader *reader, rowtap_error **error)
{
    ASSERT(!delivery_is_busy(&reader->delivered));
    const binlog_framer *framer = &reader->stream.framer;
    bool early = reader->unfinished.out_of_turn;
    TRY((early ? binlog_position_add_early_group : binlog_position_add_group)(&reader->position, &framer->group,
                                                                              error));
    if (reader->ending != ENDING_XA_PREPARE)
        TRY(follow_xa(reader, error));
    if (!early)
        binlog_position_move(&reader->position, framer);
    reader->position.delivered_schemas.count = 0;
    reader->position.runs_digest = 0;
    reader->phase = early ? READER_REWINDING : READER_GATHERING;
    if (reader->unfinished.label) {
        memory_free(reader->unfinished.label);
        reader->unfinished = (unfinished_transaction){0};
    }
    return ROWTAP_OK;
}

static void deliver(log_reader *reader, reader_phase phase, rowtap_bytes buffered)
{
    delivery_offer(&reader->delivered, buffered);
    reader->phase = phase;
}

static rowtap_status replay(log_reader *reader, bool is_second_pass, rowtap_error **error)
{
    transaction_start(&reader->gathered, is_second_pass);
    delivery_rewind(&reader->delivered);
    event_stream_close(&reader->replay);
    return event_stream_open(&reader->replay, source_of(reader), reader->position.base_name, reader->origin, error);
}

static rowtap_status commit_gathered(log_reader *reader, rowtap_error **error)
{
    if (reader->gathered.overflowed)
        return replay(reader, true, error);
    if (reader->replay.dump)
        event_stream_close(&reader->replay);
    deliver(reader, READER_DELIVERING_REST, buffer_bytes(&reader->gathered.buffered));
    return ROWTAP_OK;
}

static rowtap_status roll_back_gathered(log_reader *reader, rowtap_error **error)
{
    if (reader->delivered.covered)
        TRY(stale_report(&reader->delivered, NO_TABLE, error,
                         "may hold part of a large transaction that was then rolled back in the binary log"));
    TRY(transaction_roll_back(&reader->gathered, error));
    return commit_gathered(reader, error);
}

static rowtap_status keep_prepared(log_reader *reader, rowtap_error **error)
{
    TRY(follow_xa(reader, error));
    if (reader->is_skipping || reader->gathered.overflowed)
        return ROWTAP_OK;
    return prepared_xa_keep(&reader->prepared, &reader->stream.framer.xa, buffer_bytes(&reader->gathered.buffered),
                            reader->gathered.cascades_version, reader->max_buffered_bytes, error);
}

static rowtap_status commit_prepared(log_reader *reader, rowtap_error **error)
{
    const binlog_framer *framer = &reader->stream.framer;
    /* The list has not seen the groups that were skipped in the search for an unfinished transaction, and those may
     * have used the XA identifier again. */
    const prepared_xa *prepared =
        reader->unfinished.out_of_turn ? NULL : prepared_xa_find(&reader->prepared, &framer->xa);
    if (prepared && prepared->buffered.data && prepared->cascades_version == reader->delivered.cascades.version) {
        deliver(reader, READER_DELIVERING_REST, prepared->buffered);
        return ROWTAP_OK;
    }
    if (prepared)
        reader->origin = prepared->point;
    else
        TRY(prepared_xa_search(reader->connection, framer, &reader->origin, error));
    return replay(reader, false, error);
}

static rowtap_status close_group(log_reader *reader, group_ending ending, rowtap_error **error)
{
    reader->ending = ending;
    if (reader->is_skipping && reader->unfinished.label)
        return ROWTAP_OK;
    if (ending == ENDING_XA_PREPARE)
        TRY(keep_prepared(reader, error));

    bool counts = !reader->is_skipping && !delivery_skips(&reader->delivered, NO_TABLE);
    if (counts && ending == ENDING_COMMIT)
        return commit_gathered(reader, error);
    if (counts && ending == ENDING_ROLLBACK)
        return roll_back_gathered(reader, error);
    if (counts && ending == ENDING_XA_COMMIT)
        return commit_prepared(reader, error);
    deliver(reader, READER_DELIVERING_REST, bytes_of(NULL, 0));
    return ROWTAP_OK;
}

/* Empties a full buffer: by delivering it if nothing in it can be rolled back, and otherwise by giving it up until a
 * second pass. */
static void make_room(log_reader *reader)
{
    transaction *gathered = &reader->gathered;
    /* A group that is being read again, or that an earlier run began to deliver, is known to commit. */
    bool may_not_commit =
        reader->stream.framer.group.may_not_commit && !reader->replay.dump && !reader->unfinished.label;
    if (gathered->is_second_pass || (!may_not_commit && !gathered->savepoint_count)) {
        deliver(reader, READER_DELIVERING_PART, buffer_bytes(&gathered->buffered));
    } else {
        gathered->overflowed = true;
        buffer_clear(&gathered->buffered);
    }
}

static rowtap_status gather(log_reader *reader, const binlog_item *item, rowtap_error **error)
{
    TRY(transaction_add(&reader->gathered, &reader->tables, item, error));
    if (!item->ending && (reader->gathered.borrows || reader->gathered.buffered.size > reader->max_buffered_bytes))
        make_room(reader);
    return ROWTAP_OK;
}

static rowtap_status take_item(log_reader *reader, const binlog_item *item, rowtap_error **error)
{
    const binlog_framer *framer = &reader->stream.framer;
    const unfinished_transaction *unfinished = &reader->unfinished;
    if (item->after_crash)
        TRY(crash_report(&reader->delivered, framer, error));
    if (item->opens)
        TRY(crash_note_syncing(reader->connection, &reader->position, &reader->next_sync_poll_ms, error));
    if (item->opens)
        TRY(open_group(reader, error));
    if (item->kind == ITEM_STATEMENT)
        reader->no_statement_since = (rowtap_point){0, framer->group.point.file, framer->group.point.offset + 1};
    if (!reader->is_skipping)
        TRY(gather(reader, item, error));
    if (item->ending)
        return close_group(reader, item->ending, error);
    if (framer->in_group)
        return ROWTAP_OK;

    if (!unfinished->out_of_turn)
        binlog_position_move(&reader->position, framer);
    if (unfinished->label && !point_before(framer->next, unfinished->search_end))
        return refuse_unfinished(reader, error);
    return ROWTAP_OK;
}

static rowtap_status pass_over_refusal(log_reader *reader, rowtap_status status, rowtap_error **error)
{
    if (status != ROWTAP_HISTORY_LOST || reader->unfinished.label || !dump_met_other_gtid_mode(reader->stream.dump))
        return status;
    error_clear(error);
    reader->phase = READER_REWINDING;
    return unlogged_give_up_file(&reader->unlogged, &reader->delivered, reader->stream.framer.next.file, error);
}

static rowtap_status step_gathering(log_reader *reader, int timeout_ms, rowtap_error **error)
{
    binlog_item item;
    if (!reader->replay.dump) {
        rowtap_status status = event_stream_next(&reader->stream, timeout_ms, &item, error);
        return status == ROWTAP_OK ? take_item(reader, &item, error) : pass_over_refusal(reader, status, error);
    }
    TRY(event_stream_next(&reader->replay, timeout_ms, &item, error));
    TRY(gather(reader, &item, error));
    return item.ending ? commit_gathered(reader, error) : ROWTAP_OK;
}

/* Frees the buffer after a very large event, instead of keeping that memory for good. */
static void clear_buffered(log_reader *reader)
{
    buffer *buffered = &reader->gathered.buffered;
    if (reader->phase == READER_DELIVERING_REST && buffered->capacity > 4 * reader->max_buffered_bytes)
        buffer_free(buffered);
    buffer_clear(buffered);
}

static rowtap_status step_delivering(log_reader *reader, rowtap_record *record, rowtap_error **error)
{
    delivery *out = &reader->delivered;
    if (reader->unfinished.label && !out->begun) {
        delivery_begin(out, record);
        return ROWTAP_OK;
    }
    if (delivery_is_busy(out))
        return delivery_next(out, record, error);

    clear_buffered(reader);
    if (reader->phase == READER_DELIVERING_PART) {
        reader->phase = READER_GATHERING;
        return STATUS_NO_RECORD;
    }
    TRY(delivery_require_resume_row(out, error));
    TRY(pass_group(reader, error));
    if (!out->begun)
        return STATUS_NO_RECORD;
    out->begun = false;
    record->kind = ROWTAP_RECORD_COMMIT;
    return ROWTAP_OK;
}

static rowtap_status rewind_stream(log_reader *reader, rowtap_error **error)
{
    event_stream_close(&reader->stream);
    if (reader->unlogged.skip_to)
        TRY(unlogged_skip_file(&reader->unlogged, &reader->delivered, &reader->prepared, error));
    reader->phase = READER_GATHERING;
    reader->no_statement_since = reader->position.point;
    return event_stream_resume(&reader->stream, source_of(reader), &reader->position, error);
}

static bool is_between_groups(const log_reader *reader)
{
    return !reader->stream.framer.in_group && !reader->replay.dump && !reader->unfinished.label;
}

/* Gives the record that says that the reader has reached the `until` option, or the point that log_mark noted. */
static bool announce(log_reader *reader, rowtap_record *record)
{
    if (named_position_is_reached(&reader->until, &reader->position)) {
        reader->until.kind = NAMED_NOTHING;
        record->kind = ROWTAP_RECORD_UNTIL;
        return true;
    }
    if (reader->wants_mark && !point_before(reader->position.point, reader->mark_point)) {
        reader->wants_mark = false;
        record->kind = ROWTAP_RECORD_MARK;
        return true;
    }
    return false;
}

rowtap_status reader_step(log_reader *reader, int timeout_ms, rowtap_record *record, rowtap_error **error)
{
    if (reader->phase == READER_DELIVERING_PART || reader->phase == READER_DELIVERING_REST)
        return step_delivering(reader, record, error);
    if (stale_next(&reader->delivered, record))
        return ROWTAP_OK;
    if (reader->delivered.cascades.unsaved_count && !reader->unfinished.label)
        return ancestor_lists_save_next(&reader->delivered, record, error);
    if (reader->position.missed_crash) {
        TRY(crash_report_missed(&reader->delivered, &reader->reported_missed_crash, error));
        return STATUS_NO_RECORD;
    }
    if (is_between_groups(reader)) {
        TRY(unlogged_poll(&reader->unlogged, &reader->delivered, error));
        if (announce(reader, record))
            return ROWTAP_OK;
    }
    TRY(reader->phase == READER_REWINDING ? rewind_stream(reader, error) : step_gathering(reader, timeout_ms, error));
    return STATUS_NO_RECORD;
}
