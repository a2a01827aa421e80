"""Rules stay with rows that the capture loses sight of: outside the patterns, set aside, or in a lost history."""

import json
import os
import random

import pytest

from harness.binlog import purge_log, streaming
from harness.hidden import assert_shows, capture, renames, run_until_shown
from harness.recovery import SERVERS, break_table
from harness.sizes import tiered_seeds

pytestmark = pytest.mark.servers(*SERVERS)

SEED = int(os.environ.get("ROWTAP_SEED", "1"))
LOOKS_THE_SAME = "(id INT PRIMARY KEY, v INT, secret VARCHAR(20), note VARCHAR(20))"
# The option, its rule, and what is left of the table.
RULES = [
    ("columns.exclude", "secret", "SELECT id, v, note FROM {}"),
    ("columns", "id, v, note", "SELECT id, v, note FROM {}"),
    ("columns.mask", "secret=null", "SELECT id, v, NULL, note FROM {}"),
    ("filter", "id > 2", "SELECT * FROM {} WHERE id > 2"),
]
each_rule = pytest.mark.parametrize(("option", "body", "select"), RULES, ids=[rule[0] for rule in RULES])


def run(db, *pairs):
    for statement in renames(*pairs):
        db.run(statement)


def send_away(db, new_host, option="columns.exclude", body="secret", **options):
    """A capture that has seen t leave the patterns, as the table "away"."""
    host = capture(db, new_host, option, body, **{"tables.exclude": db.table("away*")}, **options)
    db.run("INSERT INTO t VALUES (3, 0, NULL, 'c')")
    run(db, "t away")
    host.run_until_event("drop")
    return host


@each_rule
def test_a_table_leaves_the_patterns_and_returns_under_another_name(db, new_host, option, body, select):
    host = send_away(db, new_host, option, body)
    host.restart()
    db.run(f"CREATE TABLE t{LOOKS_THE_SAME}; CREATE TABLE u{LOOKS_THE_SAME}")
    db.run("INSERT INTO u VALUES (1, 0, 'plain', 'a')")
    run_until_shown(host, "u", "SELECT * FROM u")
    run(db, "away away2", "away2.secret s2", "away2 back")
    assert_shows(host, "back", select.format("back"))


def test_a_table_returns_under_its_own_name_with_a_renamed_column(db, new_host):
    host = send_away(db, new_host)
    run(db, "away.secret s2", "away t")
    assert_shows(host, "t", "SELECT id, v, note FROM t")


def test_another_table_that_takes_the_name_must_fit_the_rules(db, new_host):
    host = send_away(db, new_host)
    db.run("CREATE TABLE t(id INT PRIMARY KEY, s2 VARCHAR(20)); INSERT INTO t VALUES (1, 'hidden')")
    assert "a column list names secret" in host.run_until_event("set-aside")["reason"]


def test_the_patterns_are_widened_to_where_the_table_went(db, new_host):
    host = send_away(db, new_host)
    host.restart({"tables.exclude": None})
    assert_shows(host, "away", "SELECT id, v, note FROM away")


def test_a_table_is_taken_out_of_the_capture_and_renamed_before_it_is_put_back(db, new_host):
    db.run("CREATE TABLE u(id INT PRIMARY KEY)")
    host = capture(db, new_host, "columns.exclude", "secret")
    host.restart({"tables.exclude": db.table("t")})
    db.run("INSERT INTO u VALUES (1)")
    run_until_shown(host, "u", "SELECT * FROM u")
    run(db, "t.secret s2", "t back")
    assert_shows(host, "back", "SELECT id, v, note FROM back")


@pytest.mark.parametrize("end", ["ALTER TABLE away RENAME TO back", "DROP TABLE away"])
def test_the_offset_forgets_a_table_that_has_returned_or_is_dropped(db, new_host, end):
    host = send_away(db, new_host)
    column = b"secret".hex().encode()
    assert column in host.offset
    db.run(f"{end}; CREATE TABLE u(id INT PRIMARY KEY)")
    host.run_until_event("snapshot-done", table="u")
    assert column not in host.offset


def test_a_table_that_has_none_of_a_wildcards_columns_is_not_kept(db, new_host):
    db.run(f"CREATE TABLE t{LOOKS_THE_SAME}; CREATE TABLE u(id INT PRIMARY KEY, harmless INT)")
    db.run("CREATE TABLE w(id INT PRIMARY KEY)")
    host = streaming(new_host, db, "*", options={"columns.exclude": f"{db.table('*')}: secret"})
    host.restart({"tables": db.table("w")})
    db.run("INSERT INTO w VALUES (1)")
    host.run_until_event("insert")
    assert b"secret".hex().encode() in host.offset
    assert b"harmless".hex().encode() not in host.offset


@pytest.mark.servers("m*")
def test_a_table_is_traced_while_it_is_away_so_that_the_log_may_be_purged(db, new_host):
    db.run("CREATE TABLE u(id INT PRIMARY KEY)")
    host = send_away(db, new_host)
    run(db, "away.secret s2", "away.note n2", "away.v v2", "away away2")
    for key in range(3):
        db.run(f"FLUSH BINARY LOGS; INSERT INTO u VALUES ({key})")
        run_until_shown(host, "u", "SELECT * FROM u")
    host.close()
    purge_log(db.server)
    run(db, "away2.v2 v", "away2 back")
    host.start()
    assert_shows(host, "back", "SELECT id, v, n2 FROM back")
    assert "cannot be traced" not in host.log()


@pytest.mark.servers("postgres*")
@pytest.mark.parametrize("was_captured", [True, False])
def test_a_table_is_renamed_again_while_it_cannot_be_captured(db, new_host, was_captured):
    db.run("CREATE TABLE u(id INT PRIMARY KEY)")
    if was_captured:
        host = capture(db, new_host, "columns.exclude", "secret")
        host.kill()
        db.run("ALTER TABLE t RENAME TO x; ALTER TABLE x REPLICA IDENTITY NOTHING")
        host.start()
        host.run_until_event("drop")
    else:
        db.run(f"CREATE TABLE x{LOOKS_THE_SAME}; INSERT INTO x VALUES (1, 0, 'hidden', 'a')")
        db.run("ALTER TABLE x REPLICA IDENTITY NOTHING")
        options = {"columns.exclude": f"{db.table('x')}: secret", "tables.rescan_ms": 50, "on_table_error": "set-aside"}
        host = streaming(new_host, db, "*", options=options)
    host.run_until_event("set-aside", table="x")
    host.kill()
    db.run("ALTER TABLE x RENAME TO y; ALTER TABLE y RENAME secret TO s2; ALTER TABLE y REPLICA IDENTITY DEFAULT")
    host.start()
    assert_shows(host, "y", "SELECT id, v, note FROM y")


def lose_history(host, *pairs):
    """Renames while the capture is stopped, in a part of the log that it will never get."""
    db = host.db
    host.close()
    run(db, *pairs)
    if db.engine == "postgres":
        db.server.wait_for_idle_slots()
        db.run("SELECT pg_drop_replication_slot(%s)", [host.options["name"]])
    else:
        db.run("FLUSH BINARY LOGS")
        purge_log(db.server)
    host.start({"on_history_lost": "copy-again"})
    host.run_until_event("history-lost")


@each_rule
def test_a_table_is_renamed_in_lost_history(db, new_host, option, body, select):
    db.run(f"CREATE TABLE u{LOOKS_THE_SAME}; INSERT INTO u VALUES (1, 0, 'plain', 'a')")
    host = capture(db, new_host, option, body)
    db.run("INSERT INTO t VALUES (3, 0, NULL, 'c'); CREATE TABLE other(id INT PRIMARY KEY, secret INT)")
    db.run("INSERT INTO other VALUES (1, 2)")
    lose_history(host, "t.secret s2", "t back")
    assert_shows(host, "back", select.format("back"))
    for table in ("u", "other"):
        run_until_shown(host, table, f"SELECT * FROM {table}")
    assert ("cannot be traced" in host.log()) == (db.engine != "postgres")


@pytest.mark.parametrize("option", ["columns.exclude", "columns"])
def test_columns_swap_names_in_lost_history(db, new_host, option):
    host = capture(db, new_host, option, {"columns.exclude": "secret", "columns": "id, v, note"}[option])
    lose_history(host, "t.secret x", "t.note secret", "t.x note")
    knows_the_listed_column = db.engine == "postgres" and option == "columns"
    assert_shows(host, "t", f"SELECT id, v{', secret' if knows_the_listed_column else ''} FROM t")


@pytest.mark.servers("m*")
def test_a_table_that_only_looks_the_same_is_freed_as_the_warning_says(db, new_host):
    host = capture(db, new_host, "columns.exclude", "secret")
    host.close()
    db.run(f"DROP TABLE t; CREATE TABLE u{LOOKS_THE_SAME}; INSERT INTO u VALUES (1, 0, 'plain', 'a')")
    lose_history(host)
    run_until_shown(host, "u", "SELECT id, v, note FROM u")
    assert f"resume once without those rules and with the option copy_again={db.table('u')}" in host.log()
    host.restart({"columns.exclude": None, "copy_again": db.table("u")})
    del host.options["copy_again"]
    run_until_shown(host, "u", "SELECT * FROM u")


class Wanderer:
    """Renames the table that has the secret, its columns, and two tables that look like it."""

    TABLES = ("t", "u", "w", "x", "y", "away", "away2")
    COLUMNS = ("secret", "note", "s2", "s3")

    def __init__(self, host, chance):
        self.host, self.db, self.chance = host, host.db, chance
        self.tables = ["t", "u", "w"]  # the first has the secret
        self.columns = ["secret", "note"]  # of that table, likewise

    def rename(self, names, choices, prefix=""):
        index = self.chance.choice([0, *range(len(names))])
        new = self.chance.choice([name for name in choices if name not in names])
        run(self.db, f"{prefix}{names[index]} {new}")
        names[index] = new

    def rebuild(self):
        """As an online schema change does on MySQL. On PostgreSQL, it makes the table unfit or fit."""
        table = self.tables[0]
        if self.db.engine == "postgres":
            self.db.run(f"ALTER TABLE {table} REPLICA IDENTITY {self.chance.choice(['NOTHING', 'DEFAULT'])}")
            return
        self.db.run(f"CREATE TABLE _{table}_new LIKE {table}; INSERT INTO _{table}_new SELECT * FROM {table}")
        self.db.run(f"RENAME TABLE {table} TO _{table}_old, _{table}_new TO {table}; DROP TABLE _{table}_old")

    def rewrite(self):
        table = self.chance.choice(self.tables)
        if self.db.engine == "postgres":
            self.db.run(f"ALTER TABLE {table} ALTER v TYPE BIGINT USING v + 1")
        else:
            break_table(self.db, table)

    def listen(self):
        if not self.host.process:
            self.host.start()
        for _ in range(self.chance.choice([1, 3, 10, 30])):
            self.host.poll(10)

    def step(self):
        actions = {
            "table": lambda: self.rename(self.tables, self.TABLES),
            "column": lambda: self.rename(self.columns, self.COLUMNS, f"{self.tables[0]}."),
            "rebuild": self.rebuild,
            "rewrite": self.rewrite,
            "kill": lambda: self.host.process and self.host.kill(),
            "listen": self.listen,
        }
        (action,) = self.chance.choices(list(actions), [6, 2, 1, 1, 1, 4])
        actions[action]()
        print(action, self.tables, self.columns)


@pytest.mark.parametrize("seed", tiered_seeds(quick=[SEED], slow=[SEED + 1], full_size=range(SEED + 2, SEED + 12)))
def test_random_renames_show_nothing_hidden(db, new_host, seed):
    for table in ("u", "w"):
        db.run(f"CREATE TABLE {table}{LOOKS_THE_SAME}; INSERT INTO {table} VALUES (1, 0, 'plain', 'a')")
    options = {"tables.exclude": db.table("away*"), "accept": "rename" if seed % 2 else None}
    host = capture(db, new_host, "columns.exclude", "secret", **options)
    wanderer = Wanderer(host, random.Random(seed))
    for _ in range(40):
        wanderer.step()
        assert "hidden" not in json.dumps(host.oracle.events)
    if db.engine == "postgres":
        db.run(f"ALTER TABLE {wanderer.tables[0]} REPLICA IDENTITY DEFAULT")
    run(db, f"{wanderer.tables[0]} home")
    wanderer.listen()
    host.run_until(lambda: db.table("home") in host.oracle.tables and len(host.oracle.rows("home")) == 2)
    assert "hidden" not in json.dumps(host.oracle.events)
