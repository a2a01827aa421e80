"""What a column list or a filter hides stays hidden, whatever its table and column come to be called."""

import re

import pytest

from harness import BEFORE_READ, STREAM, TRACE, Host
from harness.hidden import assert_shows, capture, renames
from harness.recovery import SERVERS, break_table

pytestmark = pytest.mark.servers(*SERVERS)

RULES = {"columns.exclude": "secret", "columns": "id, v, note"}


@pytest.fixture(params=[False, True], ids=["live", "stopped"])
def migrate(request):
    """migrate(host, step, ...) runs SQL statements and functions of the database, with the capture live or stopped."""

    def run(host, *steps):
        if request.param:
            host.kill()
        for step in steps:
            step(host.db) if callable(step) else host.db.run(step)
        if request.param:
            host.start()

    return run


def rewrite(table):
    return lambda db: break_table(db, table)


MIGRATIONS = {
    "column": ("t", "id, v, note", ["ALTER TABLE t RENAME COLUMN secret TO s2"]),
    "column and rewrite": ("t", "id, v, note", [rewrite("t"), "ALTER TABLE t RENAME COLUMN secret TO s2"]),
    "columns swapped": (
        "t",
        "id, v, secret",
        [rewrite("t")]
        + [f"ALTER TABLE t RENAME COLUMN {pair}" for pair in ("secret TO x", "note TO secret", "x TO note")],
    ),
    "column dropped": ("t", "id, v, note", ["ALTER TABLE t DROP COLUMN secret", rewrite("t")]),
    "table": ("t2", "id, v, note", ["ALTER TABLE t RENAME TO t2"]),
    "table twice, and column": (
        "t3",
        "id, v, note",
        ["ALTER TABLE t RENAME TO t2", "ALTER TABLE t2 RENAME COLUMN secret TO s2", "ALTER TABLE t2 RENAME TO t3"],
    ),
    "table rotated": (
        "old",
        "id, v, note",
        ["ALTER TABLE t RENAME TO old", "CREATE TABLE t(id INT PRIMARY KEY, v INT, secret INT, note INT)"],
    ),
}


@pytest.mark.parametrize("option", RULES)
@pytest.mark.parametrize("migration", MIGRATIONS)
def test_a_hidden_column_stays_hidden(db, new_host, migrate, migration, option):
    table, columns, steps = MIGRATIONS[migration]
    if migration == "columns swapped" and option == "columns.exclude":
        columns = "id, v"  # the rule also holds for whichever column has the name today
    host = capture(db, new_host, option, RULES[option])
    migrate(host, *steps)
    assert_shows(host, table, f"SELECT {columns} FROM {table}")


def test_a_renamed_table_keeps_its_filter_on_a_renamed_column(db, new_host, migrate):
    host = capture(db, new_host, "filter", "id > 2")
    migrate(host, "ALTER TABLE t RENAME COLUMN id TO k", "ALTER TABLE t RENAME TO t2")
    db.run("INSERT INTO t2 VALUES (3, 0, 'shown', 'c')")
    assert_shows(host, "t2", "SELECT * FROM t2 WHERE k > 2")


def test_two_tables_that_swap_names_keep_their_rules(db, new_host, migrate):
    db.run("CREATE TABLE u(id INT PRIMARY KEY, v INT)")
    host = capture(db, new_host, "columns.exclude", "secret")
    migrate(host, *(f"ALTER TABLE {pair}" for pair in ("t RENAME TO x", "u RENAME TO t", "x RENAME TO u")))
    assert_shows(host, "u", "SELECT id, v, note FROM u")


# Two runs of renames, and where the rows of t are after them. The tables u and w look like t, and have no rules.
RACES = {
    "twice": (["t x"], ["x.secret s2", "x y"], "y"),
    "back": (["t x"], ["x.secret s2", "x t"], "t"),
    "swap": (["t x"], ["u t", "x u"], "u"),
    "rotation": (["t x", "u t"], ["w u", "x w"], "w"),
    "swap and on": (["t x", "u t", "x u"], ["u.secret s2", "u y"], "y"),
}
RACED_RULES = [("columns.exclude", "secret", "id, v, note", "true"), ("filter", "id > 2", "*", "id > 2")]


@pytest.mark.parametrize("race", RACES)
def test_renames_that_come_while_earlier_ones_are_traced(db, race):
    """The first run makes the engine trace renames twice. The second run comes after the first trace, before the
    second, or after that. Each of these rounds has tables of its own."""
    for passes in (1, 2, 3):
        option, body, columns, condition = RACED_RULES[(passes + list(RACES).index(race)) % 2]

        def own(text, passes=passes):
            return re.sub(r"\b[tuwxy]\b", rf"\g<0>{passes}", text)

        for table, value in (("t", "hidden"), ("u", "plain"), ("w", "plain")):
            db.run(own(f"CREATE TABLE {table}(id INT PRIMARY KEY, v INT, secret VARCHAR(20), note VARCHAR(20))"))
            db.run(own(f"INSERT INTO {table} VALUES (1, 0, '{value}', 'a'), (3, 0, 'plain', 'b')"))
        options = {option: f"{db.table(own('t'))}: {body}", "name": own("t"), "chunk.rows": 100}
        first, second, last = RACES[race]
        with Host(db, f"*{passes}", options=options) as host:
            host.run_until_caught_up()
            host.pause(TRACE)
            host.pause(STREAM)
            db.run(own("; ".join(renames(*first))))
            host.release(STREAM)
            host.allow(TRACE, passes)
            host.run_until_held(TRACE)
            for statement in (*renames(*second), f"UPDATE {last} SET v = v + 1"):
                db.run(own(statement))
            host.release()
            assert_shows(host, own(last), own(f"SELECT {columns} FROM {last} WHERE {condition}"))


@pytest.mark.parametrize("copy", ["first", "new", "new and stale"])
def test_a_table_that_looks_the_same_takes_the_name_of_one_that_is_being_copied(db, new_host, copy):
    db.run("CREATE TABLE u(id INT PRIMARY KEY, v INT, secret VARCHAR(20), note VARCHAR(20))")
    host = capture(db, new_host, "columns.exclude", "secret")
    host.pause(BEFORE_READ)
    name = "w" if copy == "first" else "u"
    if copy == "first":
        db.run("CREATE TABLE w(id INT PRIMARY KEY, v INT, secret VARCHAR(20), note VARCHAR(20))")
    else:
        break_table(db, "u")
    host.run_until_held(BEFORE_READ)
    if copy == "new and stale":
        db.run("INSERT INTO u VALUES (1, 0, 'plain', 'a')")
        warnings = host.log().count("will be copied again")
        break_table(db, "u")
        host.run_until(lambda: host.log().count("will be copied again") > warnings, "u to go stale again")
    db.run("; ".join(renames("t x", f"{name} t", f"x {name}")))
    host.release()
    assert_shows(host, name, f"SELECT id, v, note FROM {name}")


@pytest.mark.servers("mysql*", "mariadb*")
def test_a_hidden_column_swaps_names_and_places_while_its_stale_table_is_being_copied(db, new_host):
    host = capture(db, new_host, "columns.exclude", "secret")
    host.pause(BEFORE_READ)
    break_table(db, "t")
    host.run_until_held(BEFORE_READ)
    warnings = host.log().count("will be copied again")
    break_table(db, "t")
    host.run_until(lambda: host.log().count("will be copied again") > warnings, "t to go stale again")
    db.run("ALTER TABLE t RENAME COLUMN secret TO x; ALTER TABLE t RENAME COLUMN note TO secret")
    db.run("ALTER TABLE t CHANGE x note VARCHAR(20) AFTER secret")
    host.release()
    host.run_until_caught_up()
    assert_shows(host, "t", "SELECT id, v FROM t")


def test_a_copy_that_is_asked_for_does_not_forget_a_swap_that_the_log_has_yet_to_show(db, new_host):
    db.run("CREATE TABLE u(id INT PRIMARY KEY, v INT)")
    host = capture(db, new_host, "columns.exclude", "secret")
    host.kill()
    db.run("ALTER TABLE t RENAME TO x; ALTER TABLE u RENAME TO t; ALTER TABLE x RENAME TO u")
    host.start({"copy_again": db.table("t")})
    del host.options["copy_again"]
    assert_shows(host, "u", "SELECT id, v, note FROM u")


def test_two_tables_that_both_have_rules_do_not_wait_for_each_other(db, new_host, migrate):
    db.run("CREATE TABLE u(id INT PRIMARY KEY, v INT, secret VARCHAR(20), note VARCHAR(20))")
    db.run("INSERT INTO u VALUES (5, 0, 'plain', 'hidden')")
    host = capture(db, new_host, "columns.exclude", f"secret; {db.table('u')}: note")
    migrate(host, *renames("t x", "u t", "x u"))
    for table in ("t", "u"):
        assert_shows(host, table, f"SELECT id, v FROM {table}")


def test_a_copy_that_is_asked_for_brings_in_the_table_that_has_the_rows_now(db, new_host):
    """A host that accepts renames gets a new table only later, by when the old one would be forgotten."""
    host = capture(db, new_host, "columns.exclude", "secret")
    host.kill()
    db.run("ALTER TABLE t RENAME TO old; CREATE TABLE t(id INT PRIMARY KEY, secret INT)")
    host.start({"copy_again": db.table("t"), "accept": "rename"})
    del host.options["copy_again"]
    assert_shows(host, "old", "SELECT id, v, note FROM old")


def test_a_new_column_is_delivered_after_the_hidden_one_is_dropped(db, new_host, migrate):
    host = capture(db, new_host, "columns.exclude", "secret")
    migrate(host, rewrite("t"), "ALTER TABLE t DROP COLUMN secret, ADD extra INT DEFAULT 5")
    assert_shows(host, "t", "SELECT * FROM t")


@pytest.mark.servers("m*")
@pytest.mark.parametrize(("scratch", "old"), [("_t_new", "_t_old"), ("_t_gho", "_t_20260301100000_del")])
def test_an_online_schema_change_shows_nothing_hidden(db, new_host, migrate, scratch, old):
    host = capture(db, new_host, "columns.exclude", "secret")
    db.run(f"CREATE TABLE {scratch} LIKE t; ALTER TABLE {scratch} RENAME COLUMN secret TO s2")
    db.run(f"INSERT INTO {scratch} SELECT * FROM t")
    host.restart()
    host.run_until_caught_up()
    migrate(host, f"RENAME TABLE t TO {old}, {scratch} TO t", "INSERT INTO t VALUES (3, 0, 'hidden', 'c')")
    assert_shows(host, "t", "SELECT id, v, note FROM t")
    assert list(host.oracle.tables) == [db.table("t")]
    assert "columns.exclude holds for it too" in host.log()


@pytest.mark.servers("m*")
@pytest.mark.parametrize("last", ["x", "y"])
def test_an_online_schema_change_between_renames(db, new_host, last):
    host = capture(db, new_host, "columns.exclude", "secret")
    host.kill()
    db.run("RENAME TABLE t TO x; CREATE TABLE _x_new LIKE x; INSERT INTO _x_new SELECT * FROM x")
    db.run("RENAME TABLE x TO _x_old, _x_new TO x; DROP TABLE _x_old")
    if last == "y":
        db.run("RENAME TABLE x TO y")
    host.start()
    assert_shows(host, last, f"SELECT id, v, note FROM {last}")


@pytest.mark.servers("m*")
def test_an_online_schema_change_gives_the_hidden_name_to_another_column(db, new_host, migrate):
    host = capture(db, new_host, "columns.exclude", "secret")
    db.run("CREATE TABLE _t_new(id INT PRIMARY KEY, v INT, s2 VARCHAR(20), secret VARCHAR(20))")
    migrate(host, "INSERT INTO _t_new SELECT * FROM t", "RENAME TABLE t TO _t_old, _t_new TO t")
    assert_shows(host, "t", "SELECT id, v FROM t")


@pytest.mark.servers("m*")
def test_the_scratch_table_of_a_table_whose_rename_is_yet_to_be_read(db, new_host):
    host = capture(db, new_host, "columns.exclude", "secret")
    host.kill()
    db.run("RENAME TABLE t TO x; CREATE TABLE _x_new LIKE x; INSERT INTO _x_new SELECT * FROM x")
    host.start()
    host.run_until_caught_up()
    db.run("RENAME TABLE x TO _x_old, _x_new TO x; DROP TABLE _x_old")
    assert_shows(host, "x", "SELECT id, v, note FROM x")
