/* Opening and closing in the order that include/rowtap/driver.h promises to drivers. */
#include "link.h"

#include <stdio.h>
#include <string.h>

driver_link link_open(unsigned tables, const char *until)
{
    driver_link link = {.driver = source.driver, .config = config_for(tables)};
    assert_ok(rowtap_config_set(link.config, "until", until, &failure));
    assert_ok(link.driver->open(link.driver->context, link.config, &link.source, &failure));
    assert_ok(link.driver->connect(link.source, &link.connection, &link.identity, &failure));
    for (int table = 0; table < SAMPLE_COUNT; table++) {
        if ((tables & ONLY(table)) && tested->tables[table])
            link.tables[link.table_count++] = (rowtap_chosen_table){source.space, tested->tables[table], NULL};
    }
    return link;
}

void link_disconnect(driver_link *link)
{
    if (link->log)
        link->driver->log_close(link->log);
    if (link->source) {
        link->driver->interrupt(link->source);
        link->driver->disconnect(link->connection);
        link->driver->close(link->source);
    }
    link->log = NULL;
    link->source = NULL;
}

void link_close(driver_link *link)
{
    link_disconnect(link);
    for (size_t i = 0; i < link->table_count; i++)
        rowtap_schema_free(link->tables[i].schema);
    rowtap_config_free(link->config);
}

rowtap_schema *link_describe(const driver_link *link, sample table)
{
    rowtap_schema *schema = NULL;
    assert_ok(link->driver->describe(link->connection, source.space, tested->tables[table], &schema, &failure));
    return schema;
}

rowtap_status link_read_start(const driver_link *link, rowtap_read_request request, rowtap_watermark *watermark)
{
    rowtap_status status = ROWTAP_OK;
    *watermark = (rowtap_watermark){.size = sizeof *watermark};
    PATIENTLY(status, link->driver->read_start(link->connection, &request, watermark, &failure));
    return status;
}

static void open_log(driver_link *link, const rowtap_head *resume)
{
    assert_ok(link->driver->log_open(link->connection, resume, link->tables, link->table_count, &link->log, &failure));
    for (size_t i = 0; i < link->table_count; i++)
        ck_assert_ptr_nonnull(link->tables[i].schema);
    if (link->driver->log_unpin)
        link->driver->log_unpin(link->log);
}

driver_link link_follow(unsigned tables)
{
    driver_link link = link_open(tables, NULL);
    open_log(&link, NULL);
    return link;
}

void link_resume_log(driver_link *link, const driver_link *earlier, const kept_position *position,
                     const char *transaction, uint64_t ordinal)
{
    for (rowtap_chosen_table *table = link->tables; table < link->tables + link->table_count; table++) {
        for (size_t i = 0; i < earlier->table_count; i++) {
            if (strcmp(earlier->tables[i].local_name, table->local_name) == 0)
                table->schema = rowtap_schema_retain(earlier->tables[i].schema);
        }
    }
    open_log(link, &(rowtap_head){.size = sizeof(rowtap_head),
                                  .driver = link->driver->name,
                                  .identity = link->identity,
                                  .key_order = "default",
                                  .position = position_of(position),
                                  .transaction = transaction,
                                  .ordinal = ordinal,
                                  .begun = transaction != NULL});
}

kept_position link_position(const driver_link *link)
{
    rowtap_position position = {0};
    assert_ok(link->driver->log_position(link->log, &position, &failure));
    ck_assert_msg(position.text && position.text[0], "a position has no text");
    kept_position kept = {.point = position.point, .has_state = position.state != NULL};
    ck_assert_int_lt(snprintf(kept.text, sizeof kept.text, "%s", position.text), sizeof kept.text);
    ck_assert_int_lt(snprintf(kept.state, sizeof kept.state, "%s", kept.has_state ? position.state : ""),
                     sizeof kept.state);
    return kept;
}

rowtap_position position_of(const kept_position *kept)
{
    return (rowtap_position){kept->point, kept->text, kept->has_state ? kept->state : NULL};
}
