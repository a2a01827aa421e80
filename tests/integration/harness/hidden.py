"""What the tests of hidden data share: a table with a secret, and checks that no event has shown it."""

import json

from .binlog import streaming


def capture(db, new_host, option, body, **options):
    db.run("CREATE TABLE t(id INT PRIMARY KEY, v INT, secret VARCHAR(20), note VARCHAR(20))")
    db.run("INSERT INTO t VALUES (1, 0, 'hidden', 'a'), (2, 0, 'hidden', 'b')")
    return streaming(new_host, db, "*", options={option: f"{db.table('t')}: {body}", "tables.rescan_ms": 50} | options)


def run_until_shown(host, table, select):
    """The table comes to equal the SELECT, and no event has held a hidden value."""
    name, expected = host.db.table(table), sorted(host.db.run(select))

    def matches():
        assert "hidden" not in json.dumps(host.oracle.events)
        rows = host.oracle.rows(table) if name in host.oracle.tables else []
        return sorted(tuple(row.values()) for row in rows) == expected

    host.run_until(matches, f"{table} to equal {select}")


def assert_shows(host, table, select):
    """The same, also after another start."""
    run_until_shown(host, table, select)
    host.restart()
    host.db.run(f"UPDATE {table} SET v = v + 1")
    run_until_shown(host, table, select)


def renames(*pairs):
    """Statements for pairs such as "t u", or "t.a b" for a column."""
    split = (pair.replace(".", " ").split() for pair in pairs)
    return [f"ALTER TABLE {table} RENAME {f'COLUMN {old[0]} ' if old else ''}TO {new}" for table, *old, new in split]
