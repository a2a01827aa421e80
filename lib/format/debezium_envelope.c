/* The key and the value of one record. A value that its field cannot hold is an error, unless the options allow null.
 */
#include "base/error.h"
#include "format/debezium.h"
#include "row/block.h"

/* The MySQL driver starts each run of rows at the next multiple of this. */
#define ORDINALS_PER_RUN UINT64_C(10000000000)

enum {
    NUMBERS_SIZE = 512 /* room for any stretch of an envelope that has only numbers */
};

static void put_part(debezium_writer *writer, const debezium_topic *topic, size_t part)
{
    json_append(&writer->out.json, debezium_topic_part(topic, part));
}

static bool is_missing(const rowtap_value *value)
{
    return value->state == ROWTAP_VALUE_UNCHANGED || value->state == ROWTAP_VALUE_NOT_SENT;
}

static const char *misfit_remedy(const debezium_field *field, const rowtap_value *value)
{
    if (is_missing(value))
        return "Give the table REPLICA IDENTITY FULL";
    return field->element_type == ROWTAP_TYPE_DECIMAL && !field->is_array ? "Set debezium.decimals=string"
                                                                          : "Leave the column out with columns.exclude";
}

static rowtap_status write_misfit(debezium_writer *writer, const debezium_topic *topic, size_t column,
                                  const rowtap_value *value)
{
    const debezium_field *field = &topic->fields[column];
    if (field->nullable && writer->out.rules.misfit_is_null) {
        json_syntax(&writer->out.json, "null");
        return ROWTAP_OK;
    }
    const rowtap_schema *schema = topic->schema;
    return FAIL_TABLE(writer->error, ROWTAP_BAD_DATA, schema->table.name,
                      "Debezium's format has no form for a value of the %s column %s of %s\n%s%s.",
                      schema->columns[column].type_name, schema->columns[column].name, schema->table.name,
                      misfit_remedy(field, value),
                      field->nullable ? ", or set debezium.misfit=null to write null for it" : "");
}

/* An old row's missing column is null, or a zero where the schema forbids that. */
static void write_not_sent(debezium_output *out, const debezium_field *field)
{
    const char *zero = field->is_array ? "[]" : field->form->zero;
    if (field->nullable || zero)
        json_syntax(&out->json, field->nullable ? "null" : zero);
    else
        debezium_put_decimal_zero(out, field);
}

static bool convert(debezium_output *out, const debezium_field *field, const rowtap_value *value)
{
    if (value->state == ROWTAP_VALUE_NULL) {
        json_append(&out->json, bytes_of_text("null"));
        return true;
    }
    if (!is_missing(value))
        return (field->is_array ? debezium_write_array : field->form->write)(out, field, value);
    const char *placeholder = field->is_array ? field->form->unavailable_array : field->form->unavailable;
    if (placeholder)
        json_syntax(&out->json, placeholder);
    return placeholder != NULL;
}

static rowtap_status write_field(debezium_writer *writer, const debezium_change *change, rowtap_row row, size_t column)
{
    const debezium_field *field = &change->topic->fields[column];
    rowtap_row old = change->event->before;
    rowtap_value value = block_value(row.block, row.index, column);
    if (value.state == ROWTAP_VALUE_UNCHANGED && old.block && !change->event->before_is_key)
        value = block_value(old.block, old.index, column);

    put_part(writer, change->topic, DEBEZIUM_LABELS + column);
    if (is_missing(&value) && old.block == row.block && old.index == row.index)
        write_not_sent(&writer->out, field);
    else if (!convert(&writer->out, field, &value))
        return write_misfit(writer, change->topic, column, &value);
    return ROWTAP_OK;
}

/* An object of the columns of `key`, or of all for NULL. */
static rowtap_status write_row(debezium_writer *writer, const debezium_change *change, rowtap_row row,
                               const rowtap_key_part *key)
{
    json_writer *out = &writer->out.json;
    if (!row.block) {
        json_syntax(out, "null");
        return ROWTAP_OK;
    }
    const rowtap_table *table = &change->topic->schema->table;
    json_append(out, bytes_of_text("{"));
    for (size_t i = 0; i < (key ? table->key_count : table->column_count); i++) {
        json_append(out, bytes_of(",", i > 0));
        TRY(write_field(writer, change, row, key ? key[i].column : i));
    }
    json_append(out, bytes_of_text("}"));
    return ROWTAP_OK;
}

static void write_message_prefix(debezium_writer *writer, const rowtap_event *event)
{
    json_syntax(&writer->out.json, "{\"prefix\":");
    debezium_put_text(&writer->out, event->prefix);
}

rowtap_status debezium_write_key(debezium_writer *writer, const debezium_change *change, rowtap_row row)
{
    put_part(writer, change->topic, DEBEZIUM_KEY_SCHEMA);
    if (change->topic->schema) {
        TRY(write_row(writer, change, row, change->topic->schema->key));
    } else {
        write_message_prefix(writer, change->event);
        json_syntax(&writer->out.json, "}");
    }
    json_append(&writer->out.json, bytes_of("}", writer->encoder->with_schemas));
    return ROWTAP_OK;
}

static char *put_times(char *at, int64_t microseconds)
{
    at = number_print_signed(json_put(at, ",\"ts_ms\":"), microseconds / 1000);
    at = number_print_signed(json_put(at, ",\"ts_us\":"), microseconds);
    return number_print_signed(json_put(at, ",\"ts_ns\":"), (int64_t)((uint64_t)microseconds * 1000));
}

/* Numbers in strings in an array in a string, as Debezium has it. They rise from each change to the next. */
static char *put_sequence(char *at, rowtap_point point, uint64_t ordinal, bool mysql)
{
    at = json_put(at, ",\"sequence\":\"[\\\"");
    if (mysql)
        at = json_put(number_print_unsigned(at, point.file), "\\\",\\\"");
    at = json_put(number_print_unsigned(at, point.offset), "\\\",\\\"");
    return json_put(number_print_unsigned(at, ordinal), "\\\"]\"");
}

static char *put_postgres_place(char *at, const rowtap_event *event, rowtap_point point)
{
    at = json_put(at, ",\"txId\":");
    at = event->xid ? number_print_unsigned(at, event->xid) : json_put(at, "null");
    at = number_print_unsigned(json_put(at, ",\"lsn\":"), point.offset);
    return json_put(at, ",\"xmin\":null,\"origin\":null,\"origin_lsn\":null}");
}

/* A transaction without a GTID is labelled with its file and offset. */
static const char *gtid_of(const debezium_writer *writer, const rowtap_event *event)
{
    const char *label = event->transaction;
    rowtap_bytes name = writer->log_name;
    return label && name.size && strncmp(label, name.data, name.size) == 0 ? NULL : label;
}

static void write_mysql_place(debezium_writer *writer, const rowtap_event *event, rowtap_point point)
{
    json_writer *out = &writer->out.json;
    json_syntax(out, ",\"server_id\":0,\"gtid\":");
    json_text(out, gtid_of(writer, event));
    if (!json_reserve(out, NUMBERS_SIZE))
        return;
    char *at =
        json_put_string(out, json_put(out->at, ",\"file\":"), writer->log_name, writer->log_name.size, false) - 1;
    at = point.file < 1000000 ? number_print_padded(at, point.file, 6) : number_print_unsigned(at, point.file);
    at = number_print_unsigned(json_put(at, "\",\"pos\":"), point.offset);
    uint64_t row = event->ordinal && event->op != ROWTAP_OP_TRUNCATE ? (event->ordinal - 1) % ORDINALS_PER_RUN : 0;
    at = number_print_unsigned(json_put(at, ",\"row\":"), MIN(row, INT32_MAX));
    out->at = json_put(at, ",\"thread\":null,\"query\":null}");
}

static void write_source(debezium_writer *writer, const debezium_change *change)
{
    json_writer *out = &writer->out.json;
    const rowtap_event *event = change->event;
    rowtap_point point = event->transaction ? event->point : writer->read_point;
    bool mysql = writer->out.rules.mysql;
    put_part(writer, change->topic, DEBEZIUM_SOURCE);
    if (!json_reserve(out, NUMBERS_SIZE))
        return;
    char *at = json_put(out->at, change->op == 'r' ? ",\"snapshot\":\"true\"" : ",\"snapshot\":\"false\"");
    at = put_times(at, event->commit_time_us ? event->commit_time_us : writer->now_us);
    at = put_sequence(at, point, event->ordinal, mysql);
    out->at = mysql ? at : put_postgres_place(at, event, point);
    if (mysql)
        write_mysql_place(writer, event, point);
}

static void write_message(debezium_writer *writer, const debezium_change *change)
{
    json_writer *out = &writer->out.json;
    json_syntax(out, "{\"op\":\"m\",\"ts_ms\":");
    debezium_put_integer(&writer->out, writer->now_us / 1000);
    json_syntax(out, ",");
    write_source(writer, change);
    json_syntax(out, ",\"transaction\":null,\"message\":");
    write_message_prefix(writer, change->event);
    json_syntax(out, ",\"content\":");
    debezium_put_base64(&writer->out, change->event->content);
    json_syntax(out, "}}");
}

static rowtap_status write_envelope(debezium_writer *writer, const debezium_change *change)
{
    json_writer *out = &writer->out.json;
    json_append(out, bytes_of_text("{\"before\":"));
    TRY(write_row(writer, change, change->before, NULL));
    json_append(out, bytes_of_text(",\"after\":"));
    TRY(write_row(writer, change, change->after, NULL));
    json_append(out, bytes_of_text(","));
    write_source(writer, change);
    if (json_reserve(out, NUMBERS_SIZE)) {
        char *at = json_put(out->at, ",\"transaction\":null,\"op\":\"");
        *at = change->op;
        out->at = json_put(put_times(json_put(at + 1, "\""), writer->now_us), "}");
    }
    return ROWTAP_OK;
}

rowtap_status debezium_write_value(debezium_writer *writer, const debezium_change *change)
{
    put_part(writer, change->topic, DEBEZIUM_VALUE_SCHEMA);
    if (change->topic->schema)
        TRY(write_envelope(writer, change));
    else
        write_message(writer, change);
    json_append(&writer->out.json, bytes_of("}", writer->encoder->with_schemas));
    return ROWTAP_OK;
}
