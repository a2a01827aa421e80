"""A reader's column rules follow a renamed column, also when the reader skips the rename for a new copy."""

import json

import pytest

from harness import Oracle
from harness.recovery import break_table

pytestmark = pytest.mark.servers("postgres", "mariadb")


def rename(*pairs):
    return [f"ALTER TABLE t RENAME COLUMN {pair}" for pair in pairs]


def rewrite(db):
    break_table(db, "t")


SWAP = rename("secret TO x", "note TO secret", "x TO note")

# The steps, and the columns that columns.exclude and columns leave after them. An exclusion also holds for whichever
# column has the name today.
MIGRATIONS = {
    "renamed": (rename("secret TO s2"), "id, v, note", "id, v, note"),
    "renamed after a new copy": ([rewrite, *rename("secret TO s2")], "id, v, note", "id, v, note"),
    "swapped after a new copy": ([rewrite, *SWAP], "id, v", "id, v, secret"),
    "name reused after a new copy": (
        [rewrite, *rename("secret TO s2"), "ALTER TABLE t ADD secret INT"],
        "id, v, note",
        "id, v, note",
    ),
}


def start_reader(db, store, rules, **options):
    db.run("CREATE TABLE t(id INT PRIMARY KEY, v INT, secret VARCHAR(20), note VARCHAR(20))")
    store.write("1", "INSERT INTO t VALUES (1, 0, 'hidden', 'a'), (2, 0, 'hidden', 'b')")
    return {option: Oracle(read(db, store, option, body, **options).events) for option, body in rules.items()}


def read(db, store, option, body, **options):
    return store.read("--state", option, **{option: f"{db.table('t')}: {body}"}, **options)


def assert_shows(db, oracle, columns, table="t"):
    assert "hidden" not in json.dumps(oracle.events)
    assert sorted(tuple(row.values()) for row in oracle.rows(table)) == sorted(db.run(f"SELECT {columns} FROM {table}"))


@pytest.mark.parametrize("migration", MIGRATIONS)
def test_a_hidden_column_stays_hidden_from_a_reader_that_was_stopped(db, store, migration):
    steps, *shown = MIGRATIONS[migration]
    rules = {"columns.exclude": "secret", "columns": "id, v, note"}
    oracles = start_reader(db, store, rules)
    for step in steps:
        step(db) if callable(step) else db.run(step)
        store.write("1", "UPDATE t SET v = v + 1")
    for (option, body), columns in zip(rules.items(), shown, strict=True):
        oracles[option].apply(read(db, store, option, body).events)
        assert_shows(db, oracles[option], columns)


@pytest.mark.parametrize("start", ["snapshot", "earliest"])
def test_a_rename_that_the_writer_missed_hides_every_column_that_it_may_be(db, store, start):
    (oracle,) = start_reader(db, store, {"columns.exclude": "secret"}, start=start).values()
    rewrite(db)
    store.write("1", rename("secret TO s2")[0], copy_again=db.table("t"))
    remedy = {}
    if start == "earliest":
        refusal = read(db, store, "columns.exclude", "secret", start=start, status=1)
        oracle.apply(refusal.events)
        remedy = {"copy_again": db.table("t")}
        assert f"copy_again={db.table('t')}" in refusal.stderr
    run = read(db, store, "columns.exclude", "secret", start=start, **remedy)
    oracle.apply(run.events)
    assert_shows(db, oracle, "id, v, note")
    assert "columns.exclude holds for it too" in run.stderr


def test_a_rename_in_an_expired_period_hides_every_column_that_it_may_be(db, store):
    (oracle,) = start_reader(db, store, {"columns.exclude": "secret"}).values()
    store.write("2", rename("secret TO s2")[0])
    store.write("3", "UPDATE t SET v = 5")
    store.run("compact", "--period", "2")
    store.run("expire", "--before", "3")
    oracle.apply(read(db, store, "columns.exclude", "secret", on_history_lost="copy-again").events)
    assert_shows(db, oracle, "id, v, note")


@pytest.mark.parametrize("option", ["columns.exclude", "columns"])
def test_a_swap_that_the_writer_missed_hides_both_columns(db, store, option):
    body = {"columns.exclude": "secret", "columns": "id, v, note"}[option]
    oracle = start_reader(db, store, {option: body})[option]
    rewrite(db)
    store.write("1", "; ".join(SWAP), copy_again=db.table("t"))
    oracle.apply(read(db, store, option, body).events)
    assert_shows(db, oracle, "id, v")


def test_a_table_that_the_writer_stored_as_a_new_one_keeps_its_rules(db, store):
    (oracle,) = start_reader(db, store, {"columns.exclude": "secret"}).values()
    store.write("1", "ALTER TABLE t RENAME TO t2")
    oracle.apply(read(db, store, "columns.exclude", "secret").events)
    assert_shows(db, oracle, "id, v, note", "t2")
