/* The rows that the suite writes. It keeps its own record of them, so the truth never comes from the driver. */
#include "suite.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const sample_shape sample_shapes[SAMPLE_COUNT] = {
    [SAMPLE_NUMBERS] = {2, 1, {"id", "amount", "extra"}},
    [SAMPLE_WORDS] = {2, 1, {"word", "amount", "extra"}},
    [SAMPLE_PAIRS] = {3, 2, {"id", "word", "amount", "extra"}},
    [SAMPLE_NOTES] = {2, 0, {"id", "amount", "extra"}},
};

/* Collations and bytes order these differently, and several need care in SQL. */
static const char *const words[SAMPLE_ROWS] = {
    "apple",  "Banana", "cherry", "Date",    "élan",  "Fig",   "o'clock", "back\\slash", "_under", "100%",   "a b",
    "a-c",    "ad",     "Zebra",  "zoo",     "Ärger", "über",  "\"quote", "semi;",       "日本",   "я",      "",
    "x@y.io", "x.z@io", "NULL",   "{braces", "a,e",   "tab\t", "9",       "10",          "Quince", "quorum",
};

int64_t amounts[SAMPLE_COUNT][SAMPLE_ROWS];
static bool has_extra[SAMPLE_COUNT];
static int64_t last_amount;
static uint64_t random_state;

void samples_reset(void)
{
    memset(amounts, 0, sizeof amounts);
    memset(has_extra, 0, sizeof has_extra);
    last_amount = 0;
    random_state = 0;
}

static rowtap_value number_of(int64_t number)
{
    return (rowtap_value){.type = ROWTAP_TYPE_INT64, .integer = number};
}

size_t sample_row(sample table, int number, int64_t amount, rowtap_value values[SAMPLE_MAX_COLUMNS])
{
    size_t count = 0;
    if (table == SAMPLE_NUMBERS)
        values[count++] = number_of(number);
    else if (table != SAMPLE_WORDS)
        values[count++] = number_of(number % 3 - 1);
    const char *word = words[(unsigned)number % SAMPLE_ROWS];
    if (table == SAMPLE_WORDS || table == SAMPLE_PAIRS)
        values[count++] = (rowtap_value){.type = ROWTAP_TYPE_TEXT, .bytes = {word, strlen(word)}};
    values[count++] = number_of(amount);
    if (has_extra[table])
        values[count++] = number_of(SAMPLE_FILL);
    return count;
}

row_text text_of_values(const rowtap_schema *schema, const rowtap_value *values, size_t count)
{
    row_text out = {""};
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(out.text);
        rowtap_type type = schema ? rowtap_schema_column(schema, i)->type : values[i].type;
        if (values[i].state != ROWTAP_VALUE_PRESENT)
            (void)snprintf(out.text + size, TEXT_SIZE - size, "(state %d)", values[i].state);
        else if (type == ROWTAP_TYPE_TEXT)
            (void)snprintf(out.text + size, TEXT_SIZE - size, "<%.*s>", (int)values[i].bytes.size,
                           values[i].bytes.size ? values[i].bytes.data : "");
        else
            (void)snprintf(out.text + size, TEXT_SIZE - size, "(%" PRId64 ")", values[i].integer);
    }
    return out;
}

row_text text_of_sample(sample table, int number)
{
    rowtap_value values[SAMPLE_MAX_COLUMNS] = {0};
    return text_of_values(NULL, values, sample_row(table, number, amounts[table][number], values));
}

sample sample_of(const rowtap_schema *schema)
{
    const char *name = rowtap_schema_table(schema)->local_name;
    int table = SAMPLE_COUNT - 1;
    while (table >= 0 && (!tested->tables[table] || strcmp(tested->tables[table], name) != 0))
        table--;
    ck_assert_msg(table >= 0, "%s is not a table of the suite", name);
    return (sample)table;
}

/* A keyless table gets few amounts, so that it has equal rows; but an update must change the row to be logged. */
static int64_t next_amount(sample table, int64_t old)
{
    last_amount++;
    if (table != SAMPLE_NOTES)
        return last_amount;
    return old ? old % 3 + 1 : last_amount % 2 + 1;
}

void change_row(int session, sample table, int from, int to)
{
    rowtap_value before[SAMPLE_MAX_COLUMNS];
    rowtap_value after[SAMPLE_MAX_COLUMNS];
    sample_write change = {.kind = ROWTAP_RECORD_INSERT, .table = table};
    int64_t old = from == NO_ROW ? 0 : amounts[table][from];
    if (from != NO_ROW) {
        change.kind = to == NO_ROW ? ROWTAP_RECORD_DELETE : ROWTAP_RECORD_UPDATE;
        change.column_count = sample_row(table, from, old, before);
        change.before = before;
        amounts[table][from] = 0;
    }
    if (to != NO_ROW) {
        amounts[table][to] = next_amount(table, old);
        change.column_count = sample_row(table, to, amounts[table][to], after);
        change.after = after;
    }
    tested->write(session, &change);
}

static int random_below(int limit)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((random_state >> 33) % (uint64_t)limit);
}

void change_at_random(int session, unsigned tables)
{
    sample table = SAMPLE_NUMBERS;
    do
        table = (sample)random_below(SAMPLE_COUNT);
    while (!(tables & ONLY(table)) || !tested->tables[table]);
    int number = random_below(SAMPLE_ROWS);
    int other = random_below(SAMPLE_ROWS);
    if (!amounts[table][number])
        change_row(session, table, NO_ROW, number);
    else if (random_below(4) == 0)
        change_row(session, table, number, NO_ROW);
    else
        change_row(session, table, number, amounts[table][other] ? number : other);
}

void fill_table(sample table, int step)
{
    if (!tested->tables[table])
        return;
    if (tested->begin)
        tested->begin(0);
    for (int number = 0; number < SAMPLE_ROWS; number += step)
        change_row(0, table, NO_ROW, number);
    if (tested->begin)
        tested->end(0, true);
}

void truncate_table(sample table)
{
    memset(amounts[table], 0, sizeof amounts[table]);
    tested->write(0, &(sample_write){.kind = ROWTAP_RECORD_TRUNCATE, .table = table});
}

void add_column(sample table)
{
    has_extra[table] = true;
    tested->add_column(table);
}
