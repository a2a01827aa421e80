"""Seeded random DDL. After each statement that the server takes, the tracked definition must be the catalogue's, and
the copy must equal the table; or else the capture must have asked for a new copy, and not out of confusion."""

import itertools
import os
import random

import pymysql
import pytest

from harness import CaptureError
from harness.sizes import tiered_seeds

SEED = int(os.environ.get("ROWTAP_SEED", "1"))
NAMES = ["a", "b", "c", "d", "e", "f", "A", "é x", "key"]
INDEX_NAMES = ["a", "b", "c", "a_2", "b_2", "i", "j"]
# CONVERT TO the last of these makes the server itself garble the labels of an ENUM.
CHARSETS = ["CHARSET latin1", "CHARACTER SET utf8mb4", "CHARSET utf8", "CHARSET gbk", "CHARSET utf16"]
COLLATIONS = ["COLLATE utf8mb4_bin", "COLLATE latin1_german2_ci", "CHARSET utf8mb4 COLLATE utf8mb4_unicode_ci"]

# Within a family, one type can often be changed to another. Each has defaults to choose from.
FAMILIES = [
    (["TINYINT", "INT(5)", "INTEGER UNSIGNED", "BIGINT", "MIDDLEINT ZEROFILL", "BOOL"], ["1", "'7'", "100"]),
    (["DECIMAL", "NUMERIC(8,2)", "DEC(12,2)", "FIXED(5,1) UNSIGNED"], ["1.25", "'3'"]),
    (["FLOAT", "FLOAT(30)", "DOUBLE PRECISION", "REAL", "FLOAT(7,2)", "DOUBLE(9,2)"], ["0.1", "-2e1"]),
    (
        ["CHAR", "CHAR(9)", "VARCHAR(9)", "CHARACTER VARYING(70)", "VARCHAR(900)", "TINYTEXT", "TEXT", "TEXT(70)"],
        ["'x'"],
    ),
    (["BINARY(4)", "VARBINARY(4)", "VARBINARY(300)", "BLOB", "LONG VARBINARY"], ["'x'", "x'ff'"]),
    (["ENUM('x', 'y')", "ENUM('y', 'x', 'z ')", "ENUM('x', 'é')", "SET('x', 'y')", "SET('y', 'z', 'x')"], ["'x'"]),
    (["DATE", "DATETIME", "DATETIME(3)", "TIMESTAMP", "TIMESTAMP(6)"], ["'2020-01-02 03:04:05'", "NOW()"]),
    (["TIME", "TIME(2)", "YEAR", "BIT", "BIT(12)", "JSON", "POINT"], ["1"]),
]
TEXT_FAMILIES = (FAMILIES[3], FAMILIES[5])
VALUES = ["1", "2", "100", "-3", "1.55", "'x'", "'y'", "'é '", "'x,y'", "'2021-03-04 05:06:07.891'", "70000", "NULL"]


class Statements:
    def __init__(self, db, rng):
        self.db, self.rng = db, rng
        self.families = {}
        self.names = []

    def maybe(self, chance, *choices):
        return self.rng.choice(choices) if self.rng.random() < chance else ""

    def if_mariadb(self, words):
        return self.maybe(0.2, words) if self.db.server.is_mariadb else ""

    def name(self):
        return f"`{self.rng.choice(NAMES)}`"

    def old_name(self):
        return f"`{self.rng.choice(self.names)}`"

    def column(self, name, like=None):
        keeps_family = like in self.families and self.rng.random() < 0.9
        family = self.families[name] = self.families[like] if keeps_family else self.rng.choice(FAMILIES)
        encoding = self.maybe(0.4, "BINARY", *CHARSETS, *COLLATIONS) if family in TEXT_FAMILIES else ""
        return f"""{name} {self.rng.choice(family[0])} {encoding} {self.maybe(0.6, "NOT NULL", "NOT NULL", "NULL")}
                   {self.maybe(0.5, *(f"DEFAULT {value}" for value in family[1]))}
                   {self.maybe(0.25, "UNIQUE", "UNIQUE KEY", "PRIMARY KEY", "COMMENT 'a, b'", "INVISIBLE")}"""

    def position(self):
        return self.maybe(0.4, "FIRST", f"AFTER {self.old_name()}", f"AFTER {self.name()}")

    def parts(self):
        part = [f"{self.old_name()}{self.maybe(0.15, '(4)', '(9)')} {self.maybe(0.2, 'DESC')}" for _ in range(2)]
        return f"({', '.join(part[: self.rng.randint(1, 2)])})"

    def index_name(self):
        return self.rng.choice(INDEX_NAMES)

    def clause(self):
        old, new, index = self.old_name(), self.name(), self.index_name()
        choices = [
            lambda: f"ADD COLUMN {self.if_mariadb('IF NOT EXISTS')} {self.column(new)} {self.position()}",
            lambda: f"ADD {self.column(new)}",
            lambda: f"MODIFY {self.column(old, old)} {self.position()}",
            lambda: f"CHANGE COLUMN {old} {self.column(new, old)} {self.position()}",
            lambda: f"RENAME COLUMN {old} TO {new}",
            lambda: f"DROP {self.if_mariadb('IF EXISTS')} {old}",
            lambda: f"ADD {self.rng.choice(['UNIQUE', 'KEY'])} {self.maybe(0.4, *INDEX_NAMES)} {self.parts()}",
            lambda: (
                f"ADD CONSTRAINT {self.maybe(0.5, 'i')} {self.rng.choice(['PRIMARY KEY', 'UNIQUE'])} {self.parts()}"
            ),
            lambda: self.maybe(0.3, "DROP PRIMARY KEY") or f"DROP {self.rng.choice(['KEY', 'CONSTRAINT'])} {index}",
            lambda: f"RENAME INDEX {self.index_name()} TO {self.index_name()}",
            lambda: self.rng.choice(
                [f"CONVERT TO {self.rng.choice(CHARSETS[:-1])}", *COLLATIONS, "FORCE", CHARSETS[0]]
            ),
        ]
        return self.rng.choice(choices)()

    def create(self):
        columns = ", ".join(self.column(f"`{name}`") for name in self.rng.sample(NAMES[:6], 4))
        return f"CREATE TABLE t({columns}) {self.maybe(0.5, *CHARSETS, *COLLATIONS)}"

    def change(self):
        if self.rng.random() < 0.1:
            create = f"CREATE {self.maybe(0.7, 'UNIQUE')} INDEX {self.index_name()} ON t {self.parts()}"
            return self.rng.choice([create, f"DROP INDEX {self.index_name()} ON t"])
        return "ALTER TABLE t " + ", ".join(self.clause() for _ in range(self.rng.choice([1, 1, 2, 3])))

    def run_one(self, make):
        while True:
            statement = " ".join(make().split())
            self.db.run(f"SET sql_mode = '{self.maybe(0.8, 'STRICT_ALL_TABLES')}'")
            try:
                self.db.run(statement)
            except pymysql.MySQLError:
                continue
            print(statement)
            return

    def write_a_row(self):
        """It goes into an empty table at times, so that the row is logged whatever is unique."""
        columns = described(self.db)
        self.names = [name for name, *_ in columns]
        special = {"json": "'[1]'", "longtext": "'[1]'", "point": "POINT(1, 2)"}
        values = ", ".join(f"`{name}` = {special.get(kind, self.rng.choice(VALUES))}" for name, kind, *_ in columns)
        self.db.run(f"SET sql_mode = ''; INSERT IGNORE INTO t SET {values}")
        if self.db.value("SELECT ROW_COUNT()") < 1 or self.db.value("SELECT COUNT(*) FROM t") > 3:
            self.db.run(f"DELETE FROM t; INSERT IGNORE INTO t SET {values}")


def stored_definition(offset):
    """The driver's notes on the first table: they follow their size, and start with a version and the engine."""
    start = offset.index(b"\x01\x06innodb")
    size = offset[start - 1] << 7 | offset[start - 2] & 0x7F if offset[start - 2] & 0x80 else offset[start - 1]
    return offset[start : start + size]


def described(db):
    rows = db.run("""SELECT column_name, data_type, column_type, is_nullable FROM information_schema.columns
                     WHERE table_schema = DATABASE() AND table_name = 't' ORDER BY ordinal_position""")
    return [(name, kind + " unsigned" * ("unsigned" in full), null == "YES") for name, kind, full, null in rows]


def follow(db, host, mark):
    """Reads up to a new row of another table. Returns whether the change was followed."""
    db.run("INSERT INTO u VALUES (%s)", [mark])
    try:
        host.run_until(lambda: {"n": mark} in host.oracle.rows("u") and not host.oracle.in_transaction)
    except CaptureError as error:
        if error.status != "copy-again" or "cannot be followed" in error.message or "differ" in error.message:
            raise
        print(f"-- {error.message}")
        return False
    return True


def assert_same_as_catalogue(host, new_host):
    fresh = new_host(host.db, "t")
    fresh.run_until(lambda: fresh.offset)
    fresh.close()
    assert stored_definition(host.offset).hex(" ") == stored_definition(fresh.offset).hex(" ")


def check_random_ddl(db, new_host, seed, steps):
    statements = Statements(db, random.Random(seed))
    db.run("CREATE TABLE t(x INT); CREATE TABLE u(n INT PRIMARY KEY)")
    host = new_host(db, "t", "u", options={"on_table_error": "fail"})
    host.run_until_caught_up()
    followed = 0
    for step in range(steps):
        if step % 25 == 0:
            db.run("DROP TABLE t")
        statements.run_one(statements.change if step % 25 else statements.create)
        statements.write_a_row()
        if not follow(db, host, step):
            host.close()
            host = new_host(db, "t", "u", options={"on_table_error": "fail", "chunk.rows": 1000})
            host.run_until_caught_up()
            continue
        followed += 1
        host.oracle.assert_matches(db, "t")
        columns = host.oracle.events_of("schema", table="t")[-1]["columns"]
        assert [(column["name"], column["type"], column["nullable"]) for column in columns] == described(db)
        if step % 5 == 4:  # the rest of a definition takes a new capture to see
            assert_same_as_catalogue(host, new_host)
    assert followed > steps * 0.6


@pytest.mark.smoke
def test_random_ddl_is_tracked(db, new_host):
    check_random_ddl(db, new_host, SEED, 40)


@pytest.mark.parametrize("seed", tiered_seeds(slow=[SEED + 1], full_size=range(SEED + 2, SEED + 7)))
def test_much_random_ddl_is_tracked(db, new_host, seed):
    check_random_ddl(db, new_host, seed, 150)


# What random statements have found: the columns and indexes of a table, and the clauses of each ALTER.
ODDITIES = [
    ("a INT PRIMARY KEY, c INT NOT NULL", ["DROP PRIMARY KEY, ADD PRIMARY KEY IF NOT EXISTS (c)"]),
    ("a INT, c INT NOT NULL, KEY x(a)", ["RENAME INDEX x TO y, ADD UNIQUE IF NOT EXISTS x(c)"]),
    ("a INT, c INT", ["ADD UNIQUE (c), ADD UNIQUE IF NOT EXISTS (c), ADD KEY (a), ADD UNIQUE IF NOT EXISTS (a)"]),
    ("a INT, c INT", ["CHANGE c d INT, ADD COLUMN IF NOT EXISTS d INT"]),
    ("a INT, p POINT, UNIQUE (p(9))", []),
    ("a INT, f DECIMAL(12,2) UNIQUE, g TIME(3) UNIQUE", ["DROP f, ADD f BLOB", "DROP g, ADD g VARCHAR(20)"]),
    ("n INT NOT NULL UNIQUE, b INT UNIQUE, m INT UNIQUE", ["DROP n, ADD n INT", "ADD z INT"]),
    ("n INT NOT NULL, b INT UNIQUE, m INT NOT NULL, UNIQUE (n) USING HASH, UNIQUE (m)", ["ADD z INT", "ADD KEY (z)"]),
]


@pytest.mark.servers("mariadb*")
def test_indexes_are_tracked_through_the_oddities_of_mariadb(db, new_host):
    db.run("CREATE TABLE t(x INT); CREATE TABLE u(n INT PRIMARY KEY)")
    host = new_host(db, "t", "u", options={"on_table_error": "fail"})
    host.run_until_caught_up()
    marks = itertools.count()
    for definition, changes in ODDITIES:
        for statement in (f"DROP TABLE t; CREATE TABLE t({definition})", *(f"ALTER TABLE t {one}" for one in changes)):
            print(statement)
            db.run(statement)
            assert follow(db, host, next(marks))
            assert_same_as_catalogue(host, new_host)
