/* Finds the foreign keys whose actions change a table inside InnoDB, where the log does not see it. They are taken from
 * SHOW CREATE TABLE, because MariaDB's catalogue hides constraints from an account that can only read. */
#include "mysql/check/inspection.h"

#include "base/cursor.h"

/* One line of the definition. */
typedef struct clause {
    buffer words;      /* all that is not in quotes */
    rowtap_bytes name; /* the first quoted name, with its quotes */
} clause;

static void skip_quoted(cursor *in, uint8_t quote)
{
    while (in->left) {
        uint8_t next = cursor_byte(in);
        bool doubled = next == quote && in->left && (uint8_t)*in->at == quote;
        if (doubled || (next == '\\' && quote == '\''))
            cursor_byte(in);
        else if (next == quote)
            return;
    }
}

static void read_clause(cursor *in, clause *line)
{
    line->words.size = 0;
    line->name = bytes_of("", 0);
    while (in->left) {
        const char *start = in->at;
        uint8_t next = cursor_byte(in);
        if (next == '\n')
            return;
        if (next == '`' || next == '\'')
            skip_quoted(in, next);
        else
            buffer_append_byte(&line->words, next);
        if (next == '`' && line->name.size == 0)
            line->name = bytes_of(start, (size_t)(in->at - start));
    }
}

/* InnoDB ignores SET DEFAULT. */
static bool cascades(const char *words)
{
    return strstr(words, " FOREIGN KEY ") && (strstr(words, " CASCADE") || strstr(words, " SET NULL"));
}

static void report(inspection *pass, const char *quoted_table, rowtap_bytes name)
{
    if (rowtap_config_get_number(pass->source->config, "mysql.allow_cascades"))
        FINDING(pass, ROWTAP_SEVERITY_WARNING,
                "the foreign key %.*s changes %s by cascade, which the log omits\n"
                "Apply those changes to the copy yourself.",
                (int)name.size, name.data, pass->table);
    else
        FINDING(pass, ROWTAP_SEVERITY_ERROR,
                "the foreign key %.*s changes %s by cascade, which the log omits\n"
                "Set mysql.allow_cascades=true to capture it without those changes, or replace the constraint with "
                "one that restricts, starting with: ALTER TABLE %s DROP FOREIGN KEY %.*s;",
                (int)name.size, name.data, pass->table, quoted_table, (int)name.size, name.data);
}

rowtap_status inspect_cascades(inspection *pass, const char *quoted_table, rowtap_error **error)
{
    buffer statement = {0};
    buffer_printf(&statement, "SHOW CREATE TABLE %s", quoted_table);
    const rowtap_bytes *row = NULL;
    rowtap_status status = sql_query_row(pass->link, buffer_text(&statement), NULL, 2, &row, error);
    buffer_free(&statement);
    TRY(status);

    clause line = {0};
    for (cursor in = cursor_over(row[1]); in.left && status == ROWTAP_OK;) {
        read_clause(&in, &line);
        if (!buffer_text(&line.words))
            status = FAIL_NO_MEMORY(error);
        else if (cascades(line.words.data))
            report(pass, quoted_table, line.name);
    }
    buffer_free(&line.words);
    return status;
}
