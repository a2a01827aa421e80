/* Calls a driver's table directly, for what a capture does not show. Usage: test-probe DRIVER KEY=VALUE...
 *
 * Each request is one line of standard input, and gets one line of JSON, which is {"error": STATUS} on failure.
 *
 *   connect PASSWORD  opens a connection in place of the last, with this password from the callback
 *   order SPACE NAME  for a table whose first column numbers its rows, lists those numbers three ways: "read", chunk by
 *                     chunk; "backward", key by key from the end; and "located", by each key's place among all others
 */
#include "drivers.h"

#include <rowtap/driver.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROWS = 256,
    MAX_PARTS = 4,
    TEXT_SIZE = 256,
};

typedef struct probe {
    const rowtap_driver *driver;
    void *source;
    void *connection;
    char password[TEXT_SIZE];
    rowtap_error *error;

    rowtap_schema *schema;
    size_t part_count;
    size_t row_count;
    int64_t numbers[MAX_ROWS];
    rowtap_value keys[MAX_ROWS * MAX_PARTS];
    char key_bytes[MAX_ROWS * MAX_PARTS][TEXT_SIZE];
    rowtap_value cuts[2][MAX_PARTS];
    char cut_bytes[2][MAX_PARTS][TEXT_SIZE];
} probe;

static bool give_password(void *context, char *buffer, size_t capacity)
{
    const probe *self = context;
    return self->password[0] && snprintf(buffer, capacity, "%s", self->password) > 0;
}

static rowtap_value copy_value(rowtap_value value, char *room)
{
    bool has_bytes = value.state == ROWTAP_VALUE_SPELLED || value.type == ROWTAP_TYPE_DECIMAL ||
                     value.type == ROWTAP_TYPE_BYTES || value.type == ROWTAP_TYPE_TEXT;
    if (has_bytes && value.bytes.size > TEXT_SIZE)
        abort();
    if (has_bytes && value.bytes.size)
        value.bytes.data = memcpy(room, value.bytes.data, value.bytes.size);
    return value;
}

static void keep_row(probe *self, const rowtap_value *row)
{
    if (self->row_count == MAX_ROWS)
        abort();
    for (size_t part = 0; part < self->part_count; part++) {
        size_t column = rowtap_schema_key_part(self->schema, part)->column;
        size_t slot = self->row_count * self->part_count + part;
        rowtap_value value = row[column];
        value.type = rowtap_schema_column(self->schema, column)->type;
        self->keys[slot] = copy_value(value, self->key_bytes[slot]);
    }
    self->numbers[self->row_count++] = row[0].integer;
}

static rowtap_status read_range(probe *self, rowtap_range range)
{
    rowtap_read_request request = {.schema = self->schema, .range = range};
    rowtap_watermark watermark = {.size = sizeof watermark};
    rowtap_status status = self->driver->read_start(self->connection, &request, &watermark, &self->error);
    if (status != ROWTAP_OK)
        return status;
    const rowtap_value *row = NULL;
    while ((status = self->driver->read_next(self->connection, &row, &self->error)) == ROWTAP_OK)
        keep_row(self, row);
    rowtap_status ended = self->driver->read_end(self->connection, &self->error);
    return status == ROWTAP_END ? ended : status;
}

/* The cuts fall before a key and after it in turn. */
static rowtap_status read_chunks(probe *self, uint64_t skip)
{
    rowtap_range range = {0};
    for (size_t turn = 0;; turn ^= 1) {
        const rowtap_value *key = NULL;
        rowtap_status status =
            self->driver->find_key(self->connection, self->schema, &range, skip, false, &key, &self->error);
        if (status != ROWTAP_OK)
            return status == ROWTAP_END ? read_range(self, range) : status;
        for (size_t part = 0; part < self->part_count; part++)
            self->cuts[turn][part] = copy_value(key[part], self->cut_bytes[turn][part]);
        rowtap_bound cut = {self->cuts[turn], turn == 1};
        status = read_range(self, (rowtap_range){range.from, cut});
        if (status != ROWTAP_OK)
            return status;
        range.from = cut;
    }
}

/* Each key is a bound twice, before it and after it, so the key of rank r has 2r + 1 bounds before it. */
static rowtap_status locate(probe *self, size_t count, const rowtap_value *keys, size_t *places)
{
    rowtap_bound bounds[2 * MAX_ROWS];
    for (size_t i = 0; i < 2 * self->row_count; i++)
        bounds[i] = (rowtap_bound){self->keys + i / 2 * self->part_count, i % 2 == 1};
    return self->driver->locate(self->connection, self->schema, bounds, 2 * self->row_count, keys, count, places,
                                &self->error);
}

/* Finds the row before every `step`th one, and before the open end. */
static rowtap_status look_backward(probe *self, size_t step, size_t *places)
{
    rowtap_status status = ROWTAP_OK;
    for (size_t i = 0; i < self->row_count && status == ROWTAP_OK; i += step) {
        rowtap_range range = {.to.key = i ? self->keys + (self->row_count - i) * self->part_count : NULL};
        const rowtap_value *key = NULL;
        status = self->driver->find_key(self->connection, self->schema, &range, 0, true, &key, &self->error);
        for (size_t part = 0; status == ROWTAP_OK && part < self->part_count; part++)
            self->cuts[0][part] = copy_value(key[part], self->cut_bytes[0][part]);
        if (status == ROWTAP_OK)
            status = locate(self, 1, self->cuts[0], &places[i / step]);
    }
    return status;
}

/* A place that is not on a key shows as -1. */
static void print_rows(const probe *self, const char *name, const size_t *places, size_t count)
{
    printf("\"%s\": [", name);
    for (size_t i = 0; i < count; i++) {
        size_t place = places ? places[i] : 2 * i + 1;
        printf("%s%" PRId64, i ? ", " : "", place % 2 ? self->numbers[place / 2] : -1);
    }
    printf("]");
}

static rowtap_status print_order(probe *self, size_t step)
{
    size_t located[MAX_ROWS] = {0};
    size_t backward[MAX_ROWS] = {0};
    self->part_count = rowtap_schema_table(self->schema)->key_count;
    self->row_count = 0;
    rowtap_status status = read_chunks(self, step);
    if (status == ROWTAP_OK)
        status = locate(self, self->row_count, self->keys, located);
    if (status == ROWTAP_OK)
        status = look_backward(self, step, backward);
    if (status != ROWTAP_OK)
        return status;
    print_rows(self, "read", NULL, self->row_count);
    printf(", ");
    print_rows(self, "located", located, self->row_count);
    printf(", ");
    print_rows(self, "backward", backward, (self->row_count + step - 1) / step);
    return ROWTAP_OK;
}

static rowtap_status answer(probe *self, const char *request, size_t step)
{
    char space[TEXT_SIZE];
    char name[TEXT_SIZE];
    if (sscanf(request, "order %255s %255s", space, name) == 2) {
        rowtap_status status = self->driver->describe(self->connection, space, name, &self->schema, &self->error);
        if (status == ROWTAP_OK)
            status = print_order(self, step);
        rowtap_schema_free(self->schema);
        self->schema = NULL;
        return status;
    }
    if (sscanf(request, "connect %255s", self->password) != 1)
        self->password[0] = '\0';
    if (self->connection)
        self->driver->disconnect(self->connection);
    const char *identity = NULL;
    return self->driver->connect(self->source, &self->connection, &identity, &self->error);
}

static void serve(probe *self, size_t step)
{
    char request[3 * TEXT_SIZE];
    while (fgets(request, sizeof request, stdin)) {
        printf("{");
        rowtap_status status = answer(self, request, step);
        if (status != ROWTAP_OK)
            printf("\"error\": \"%s\"", rowtap_status_name(status));
        printf("}\n");
        fflush(stdout);
        if (self->error)
            fprintf(stderr, "%s%s\n", request, self->error->message);
        rowtap_error_free(self->error);
        self->error = NULL;
    }
    if (self->connection)
        self->driver->disconnect(self->connection);
    self->driver->close(self->source);
}

int main(int count, char **words)
{
    static probe self;
    rowtap_config *config = NULL;
    self.driver = count > 1 ? driver_named(words[1], &self.error) : NULL;
    bool ready = self.driver && config_of_words(self.driver, words + 2, &config, &self.error) == ROWTAP_OK;
    if (ready) {
        rowtap_config_set_hooks(
            config, &(rowtap_hooks){.size = sizeof(rowtap_hooks), .context = &self, .password = give_password});
        ready = self.driver->open(self.driver->context, config, &self.source, &self.error) == ROWTAP_OK;
    }
    if (ready)
        serve(&self, (size_t)rowtap_config_get_number(config, "chunk.rows"));
    else if (self.error)
        fprintf(stderr, "%s\n", self.error->message);
    rowtap_error_free(self.error);
    rowtap_config_free(config);
    return !ready;
}
