/* The text in which an offset keeps its departed tables. */
#include "engine/tables/departed.h"

#include "base/memory.h"
#include "support/suite.h"

/* The table s.t with one column, at the point 1:2:3, with the aliases "a", as a rebuilt copy. */
#define ONE_TABLE                                                                                                      \
    "7300740000"                                                                                                       \
    "01630069000300000000"                                                                                             \
    "01000000020000000300000000000000"                                                                                 \
    "01610001"

START_TEST(the_documented_text_is_read_and_written_again)
{
    departed_list list;
    buffer text = {0};
    assert_ok(departed_parse(ONE_TABLE ONE_TABLE, &list, &test_error));
    ck_assert_uint_eq(list.count, 2);
    const ancestor *table = &list.tables[1];
    ck_assert_str_eq(rowtap_schema_table(table->schema)->name, "s.t");
    ck_assert_str_eq(table->aliases, "a");
    ck_assert(table->since.file == 2 && table->kinship == ROWTAP_KINSHIP_HEIR);
    departed_append(&text, table);
    ck_assert_str_eq(buffer_text(&text), ONE_TABLE);
    buffer_free(&text);
    departed_free(&list);
}
END_TEST

START_TEST(text_that_is_cut_short_is_refused)
{
    for (size_t size = 1; size < strlen(ONE_TABLE); size++) {
        departed_list list;
        char *text = memory_copy(ONE_TABLE, size);
        ck_assert_int_eq(departed_parse(text, &list, NULL), ROWTAP_BAD_OFFSET);
        departed_free(&list);
        memory_free(text);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_documented_text_is_read_and_written_again);
    tcase_add_test(tests, text_that_is_cut_short_is_refused);
}

int main(void)
{
    return suite_run("departed tables", add_tests);
}
