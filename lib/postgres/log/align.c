/* Columns keep their order and new ones go last, so the row's columns are a subsequence of the candidates: the known
 * columns, then every number used since. One that still exists cannot be passed over, and a known one that still exists
 * cannot be left off the end. Among the subsequences that remain, names and types decide. */
#include "postgres/log/align.h"

#include "base/error.h"
#include "postgres/decode/place.h"

enum {
    IMPOSSIBLE = -1
};

typedef struct candidate {
    uint32_t number;
    const pg_column *was; /* NULL if it was added since */
    const pg_column *is;  /* NULL if it has been dropped */
} candidate;

typedef struct search {
    const pg_alignment *given;
    candidate *candidates;
    size_t count;
    int *scores; /* the best for the columns from i on among the candidates from j on */
} search;

void pg_align_sort(const pg_alignment *given, uint32_t *numbers)
{
    for (size_t i = 0; i < given->count; i++) {
        pg_wire_column column = given->columns[i];
        const pg_column *named = pg_table_column_named(given->seen, column.name);
        if (!named && given->known)
            named = pg_table_column_named(given->known, column.name);
        uint32_t number = named ? named->number : i ? numbers[i - 1] : 0;
        size_t place = i;
        for (; place > 0 && numbers[place - 1] > number; place--) {
            given->columns[place] = given->columns[place - 1];
            numbers[place] = numbers[place - 1];
        }
        given->columns[place] = column;
        numbers[place] = number;
    }
}

static int likeness(const pg_wire_column *column, const pg_column *other)
{
    if (!other)
        return 0;
    return (text_equal(column->name, other->shown.name) ? 4 : 0) + (column->type == other->type);
}

/* A column that came and went has left no name, so any will do, though less well than the right one. */
static int score(const pg_wire_column *column, const candidate *next)
{
    return next->was || next->is ? MAX(likeness(column, next->was), likeness(column, next->is)) : 2;
}

static int *score_at(const search *in, size_t column, size_t next)
{
    return &in->scores[column * (in->count + 1) + next];
}

static int score_if_taken(const search *in, size_t column, size_t next)
{
    int rest = *score_at(in, column + 1, next + 1);
    return rest == IMPOSSIBLE ? IMPOSSIBLE : rest + score(&in->given->columns[column], &in->candidates[next]);
}

static void fill_scores(const search *in)
{
    size_t columns = in->given->count;
    for (size_t i = 0; i < columns; i++)
        *score_at(in, i, in->count) = IMPOSSIBLE;
    for (size_t j = in->count; j-- > 0;) {
        const candidate *next = &in->candidates[j];
        *score_at(in, columns, j) = next->was && next->is ? IMPOSSIBLE : *score_at(in, columns, j + 1);
        for (size_t i = 0; i < columns; i++) {
            int taken = score_if_taken(in, i, j);
            int passed = next->is ? IMPOSSIBLE : *score_at(in, i, j + 1);
            *score_at(in, i, j) = MAX(taken, passed);
        }
    }
}

/* The column that was passed over could have had the same name, and this one may be younger than the row. */
static bool is_doubtful(const search *in, const pg_wire_column *column, const candidate *passed, const candidate *taken)
{
    bool could_be = !passed->was || text_equal(passed->was->shown.name, column->name);
    return could_be && in->given->known && !taken->was && taken->is &&
           pg_xid_before(in->given->xid, taken->is->version);
}

/* A column that was matched by guess to a dropped one could as well be one that was added, and renamed since. */
static bool has_rival(const search *in, size_t next)
{
    while (next < in->count && !in->candidates[next].is)
        next++;
    return in->given->known && next < in->count &&
           in->candidates[next].is->type == in->given->columns[in->given->count - 1].type;
}

static bool trace(const search *in, uint32_t *numbers)
{
    if (*score_at(in, 0, 0) == IMPOSSIBLE)
        return false;
    bool guessed = false;
    size_t j = 0;
    for (size_t i = 0; i < in->given->count; i++, j++) {
        const pg_wire_column *column = &in->given->columns[i];
        size_t first = j;
        while (*score_at(in, i, j) != score_if_taken(in, i, j))
            j++;
        const candidate *taken = &in->candidates[j];
        for (size_t passed = first; passed < j; passed++) {
            if (is_doubtful(in, column, &in->candidates[passed], taken))
                return false;
        }
        guessed |= !taken->is && !(taken->was && text_equal(taken->was->shown.name, column->name));
        numbers[i] = taken->number;
    }
    return !guessed || !has_rival(in, j);
}

static void list_candidates(search *in, uint32_t last_number)
{
    const pg_table *known = in->given->known;
    for (uint32_t number = 1; number <= last_number; number++) {
        const pg_column *was = known ? pg_table_column(known, number) : NULL;
        const pg_column *is = pg_table_column(in->given->seen, number);
        if (was || is || !known || number > known->last_number)
            in->candidates[in->count++] = (candidate){number, was, is};
    }
}

rowtap_status pg_align(const pg_alignment *given, uint32_t *numbers, rowtap_error **error)
{
    uint32_t last_number = given->seen->last_number;
    if (given->count > last_number)
        return ROWTAP_END;
    search in = {.given = given,
                 .candidates = memory_new(last_number, sizeof(candidate)),
                 .scores = memory_new((given->count + 1) * ((size_t)last_number + 1), sizeof(int))};
    rowtap_status status = ROWTAP_OK;
    if (in.candidates && in.scores) {
        list_candidates(&in, last_number);
        fill_scores(&in);
        status = trace(&in, numbers) ? ROWTAP_OK : ROWTAP_END;
    } else {
        status = FAIL_NO_MEMORY(error);
    }
    memory_free(in.candidates);
    memory_free(in.scores);
    return status;
}
