/* A table's definition today, read from SHOW CREATE TABLE by the grammar that reads the log's DDL. */
#include "mysql/schema/draft.h"

static void append_table(buffer *sql, const table_model *model)
{
    buffer_append_quoted(sql, bytes_of_text(model->space), '`');
    buffer_append_byte(sql, '.');
    buffer_append_quoted(sql, bytes_of_text(model->name), '`');
}

static rowtap_status take_definition(void *context, const rowtap_bytes *fields, size_t count, rowtap_error **error)
{
    buffer *text = context;
    if (count >= 2)
        buffer_append(text, fields[1].data, fields[1].size);
    return text->failed ? FAIL_NO_MEMORY(error) : ROWTAP_OK;
}

static bool may_hide_characters(rowtap_bytes label)
{
    return label.size && memchr(label.data, '?', label.size);
}

static bool has_doubtful_label(const column_model *column)
{
    bool found = false;
    for (cursor in = cursor_over(buffer_bytes(&column->labels)); in.left && !found;)
        found = may_hide_characters(cursor_sized(&in));
    return found;
}

/* Merges the server's answers, which come in order, with the labels that were not in doubt. */
typedef struct label_repair {
    cursor shown;
    buffer repaired;
    size_t missing;
} label_repair;

static void keep_sure_labels(label_repair *repair)
{
    for (cursor ahead = repair->shown; ahead.left; repair->shown = ahead) {
        rowtap_bytes label = cursor_sized(&ahead);
        if (may_hide_characters(label))
            return;
        buffer_append_sized(&repair->repaired, label);
    }
}

static rowtap_status take_label(void *context, const rowtap_bytes *fields, size_t count, rowtap_error **error)
{
    (void)error;
    label_repair *repair = context;
    if (count && fields[0].data && repair->missing) {
        keep_sure_labels(repair);
        cursor_sized(&repair->shown);
        buffer_append_sized(&repair->repaired, fields[0]);
        repair->missing--;
    }
    return ROWTAP_OK;
}

/* A recursive query takes its column types from its first part, so the numbers of its second are stored in the column's
 * own type, and come back as labels. Returns how many labels it asks for. */
static size_t write_label_query(const table_model *model, const column_model *column, buffer *sql)
{
    buffer_append_text(sql, "WITH RECURSIVE rowtap_labels (label, n) AS (SELECT t.");
    buffer_append_quoted(sql, bytes_of_text(column->name), '`');
    buffer_append_text(sql, ", CAST(0 AS DECIMAL(9)) FROM (SELECT 1) one LEFT JOIN ");
    append_table(sql, model);
    buffer_append_text(sql, " t ON FALSE UNION ALL SELECT wanted.number, wanted.n FROM rowtap_labels JOIN (");
    size_t count = 0;
    cursor labels = cursor_over(buffer_bytes(&column->labels));
    for (uint32_t i = 0; i < column->label_count; i++) {
        if (may_hide_characters(cursor_sized(&labels)))
            buffer_printf(sql, "%sSELECT %s%u number, %u n", count++ ? " UNION ALL " : "",
                          column->kind == COLUMN_SET ? "1 << " : "1 + ", i, i + 1);
    }
    buffer_printf(
        sql,
        ") wanted WHERE rowtap_labels.n = 0) SELECT CONVERT(label USING %s) FROM rowtap_labels WHERE n > 0 ORDER BY n",
        column_is_binary(column) ? "binary" : "utf8mb4");
    return count;
}

/* The catalogue is utf8mb3, and shows any other character of a label as '?'. */
static void repair_labels(table_draft *draft, column_model *column)
{
    buffer sql = {0};
    label_repair repair = {.shown = cursor_over(buffer_bytes(&column->labels)),
                           .missing = write_label_query(draft->model, column, &sql)};

    draft_check(draft, catalog_run(draft->server, &sql, take_label, &repair, draft->error));
    keep_sure_labels(&repair);
    if (draft_allocated(draft, !repair.repaired.failed) && repair.missing)
        draft_reject(draft, "a label that the server does not show");
    buffer_free(&column->labels);
    column->labels = repair.repaired;
}

static void read_definition(table_draft *draft, rowtap_bytes text)
{
    draft->in = (lexer){.mariadb = draft->server->mariadb, .version = draft->server->version};
    lexer_start(&draft->in, text);
    if (!lexer_accept(&draft->in, "CREATE TABLE"))
        draft_reject(draft, "the form of a view, not of a table");
    while (draft->in.kind != TOKEN_END && !lexer_at(&draft->in, "("))
        lexer_next(&draft->in);
    draft_create_table(draft);
    for (size_t i = 0; i < draft->model->column_count && draft_ok(draft); i++) {
        if (has_doubtful_label(&draft->model->columns[i]))
            repair_labels(draft, &draft->model->columns[i]);
    }
}

rowtap_status catalog_load_table(catalog *server, const char *space, const char *name, table_model **out,
                                 rowtap_error **error)
{
    static const ddl_event no_event;
    *out = NULL;
    TRY(catalog_prepare(server, error));
    table_draft draft = {
        .server = server, .event = &no_event, .from_catalog = true, .model = model_new(space, name), .error = error};
    if (!draft.model)
        return FAIL_NO_MEMORY(error);

    buffer sql = {0};
    buffer text = {0};
    buffer_append_text(&sql, "SHOW CREATE TABLE ");
    append_table(&sql, draft.model);
    if (draft_check(&draft, catalog_run(server, &sql, take_definition, &text, error)))
        read_definition(&draft, buffer_bytes(&text));
    if (draft_ok(&draft)) {
        *out = draft.model;
        draft.model = NULL;
    }
    buffer_free(&text);
    draft_release(&draft);
    return draft.status;
}
