/* Keeps a SQLite copy of one table (id INT PRIMARY KEY, name TEXT), from PostgreSQL or MySQL. Rows and offset commit
 * together, so it can be killed at any instant. It ends once it has caught up: run it again for what is new. */
#include <rowtap/mysql.h>
#include <rowtap/postgres.h>
#include <rowtap/rowtap.h>

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sqlite3 *db;
static rowtap_error *error;

static void require(bool done)
{
    if (done)
        return;
    (void)fprintf(stderr, "%s\n%s\n", error ? error->message : sqlite3_errmsg(db),
                  error && error->remedy ? error->remedy : "");
    exit(EXIT_FAILURE);
}

static sqlite3_stmt *prepare(const char *sql)
{
    sqlite3_stmt *statement = NULL;
    require(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK);
    return statement;
}

static void run(sqlite3_stmt *statement)
{
    require(sqlite3_step(statement) == SQLITE_DONE && sqlite3_finalize(statement) == SQLITE_OK);
}

/* ?1 is the old id, ?2 the new one, ?3 the name, and ?4 whether an update left the name out as unchanged. */
static void apply(const rowtap_event *event, const char *sql)
{
    sqlite3_stmt *statement = prepare(sql);
    sqlite3_bind_int64(statement, 1, rowtap_row_value(event->before.block ? event->before : event->after, 0).integer);
    if (event->after.block) {
        rowtap_value name = rowtap_row_value(event->after, 1);
        sqlite3_bind_int64(statement, 2, rowtap_row_value(event->after, 0).integer);
        if (name.state == ROWTAP_VALUE_PRESENT)
            sqlite3_bind_text(statement, 3, name.bytes.data, (int)name.bytes.size, SQLITE_STATIC);
        sqlite3_bind_int(statement, 4, name.state == ROWTAP_VALUE_UNCHANGED);
    }
    run(statement);
}

static void store(const rowtap_batch *batch)
{
    run(prepare("BEGIN"));
    rowtap_event event = {.size = sizeof event};
    for (size_t i = 0; rowtap_batch_event(batch, i, &event); i++) {
        if (event.op == ROWTAP_OP_READ || event.op == ROWTAP_OP_INSERT)
            apply(&event, "INSERT INTO copy VALUES (?2, ?3)");
        else if (event.op == ROWTAP_OP_UPDATE)
            apply(&event, "UPDATE copy SET id = ?2, name = iif(?4, name, ?3) WHERE id = ?1");
        else if (event.op == ROWTAP_OP_DELETE)
            apply(&event, "DELETE FROM copy WHERE id = ?1");
        else if (event.op == ROWTAP_OP_TRUNCATE)
            run(prepare("DELETE FROM copy"));
    }
    rowtap_bytes blob;
    require(rowtap_offset_serialize(rowtap_batch_offset(batch), &blob, &error) == ROWTAP_OK);
    sqlite3_stmt *save = prepare("REPLACE INTO state(rowid, blob) VALUES (1, ?)");
    sqlite3_bind_blob(save, 1, blob.data, (int)blob.size, SQLITE_STATIC);
    run(save);
    run(prepare("COMMIT"));
}

static rowtap_offset *load_offset(void)
{
    run(prepare("CREATE TABLE IF NOT EXISTS copy(id INTEGER PRIMARY KEY, name TEXT)"));
    run(prepare("CREATE TABLE IF NOT EXISTS state(blob BLOB)"));
    sqlite3_stmt *load = prepare("SELECT (SELECT blob FROM state)");
    require(sqlite3_step(load) == SQLITE_ROW);
    rowtap_bytes blob = {sqlite3_column_blob(load, 0), (size_t)sqlite3_column_bytes(load, 0)};
    rowtap_offset *offset = NULL;
    require(!blob.data || rowtap_offset_parse(blob, &offset, &error) == ROWTAP_OK);
    sqlite3_finalize(load);
    return offset;
}

int main(int count, char **words)
{
    if (count != 4) {
        (void)fputs("usage: sqlite_host SOURCE TABLE FILE\n", stderr);
        return EXIT_FAILURE;
    }
    require(sqlite3_open(words[3], &db) == SQLITE_OK && sqlite3_busy_timeout(db, 60000) == SQLITE_OK);
    const rowtap_driver *driver =
        strncmp(words[1], "postgres", 8) == 0 ? rowtap_postgres_driver() : rowtap_mysql_driver();
    rowtap_offset *offset = load_offset();
    rowtap_config *config = NULL;
    rowtap_capture *capture = NULL;
    require(rowtap_config_new(driver, &config, &error) == ROWTAP_OK &&
            rowtap_config_set(config, "source", words[1], &error) == ROWTAP_OK &&
            rowtap_config_set(config, "tables", words[2], &error) == ROWTAP_OK &&
            rowtap_config_set(config, "name", "sqlite_host", &error) == ROWTAP_OK &&
            rowtap_config_set(config, "until", "caught-up", &error) == ROWTAP_OK &&
            rowtap_capture_open(config, offset, &capture, &error) == ROWTAP_OK);
    rowtap_config_free(config);
    rowtap_offset_free(offset);

    for (rowtap_batch *batch = NULL; rowtap_capture_poll(capture, -1, &batch, &error) == ROWTAP_OK;) {
        store(batch);
        require(rowtap_capture_ack(capture, rowtap_batch_offset(batch), &error) == ROWTAP_OK);
        rowtap_batch_free(batch);
    }
    rowtap_capture_close(capture);
    require(!error && sqlite3_close(db) == SQLITE_OK);
    return EXIT_SUCCESS;
}
