"""A reader's first phase: the full load from whatever mix of snapshots and changes the store holds."""

import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import BEFORE_READ, STREAM, Oracle, paths
from harness.chain import in_order
from harness.recovery import create_tables

in_full_run = pytest.mark.servers("postgres-18")

CHANGES = """UPDATE t SET v = 1 WHERE id <= 20; DELETE FROM t WHERE id = 30; INSERT INTO t VALUES (35, 2);
             UPDATE t SET id = 5 WHERE id = 60; UPDATE t SET v = 3 WHERE id = 10;
             INSERT INTO t VALUES (70, 0); DELETE FROM t WHERE id = 70"""
MIB = 1 << 20


def assert_loads(store, **options):
    """A new reader gets the source's rows, each once and as a read."""
    oracle = store.replay(**options)
    oracle.assert_matches(store.db)
    assert not oracle.events_of("insert", "update", "delete")
    return oracle


@pytest.mark.smoke
@pytest.mark.parametrize("branches", ["overlapping", "empty snapshot", "empty delta"])
def test_a_load_merges_both_branches(db, store, branches):
    create_tables(db, "t")
    store.write("1")
    if branches == "overlapping":
        store.run("compact")
    store.write("2", CHANGES)
    if branches == "empty delta":
        store.run("compact")
    assert store.periods("snapshot") == {"overlapping": ["1"], "empty snapshot": [], "empty delta": ["2"]}[branches]
    rows = [tuple(event["after"].values()) for event in assert_loads(store).events_of("read")]
    assert sorted(rows) == [(5, 0), (10, 3), (20, 1), (35, 2), (40, 0), (50, 0)]


@in_full_run
def test_a_snapshot_or_a_table_may_have_no_rows(db, store):
    db.run("CREATE TABLE t(id INT PRIMARY KEY, v INT); CREATE TABLE never(id INT PRIMARY KEY)")
    store.write("1")
    assert_loads(store)
    store.run("compact")
    assert [part["rows"] for part in store.partitions("snapshot")] == [0, 0]
    assert_loads(store)
    store.write("2", "INSERT INTO t VALUES (1, 1), (2, 2)")
    assert len(assert_loads(store).rows("t")) == 2
    store.run("compact")
    store.write("3", "DELETE FROM t")
    assert assert_loads(store).snapshot_done("never")


@pytest.mark.servers("postgres-18", "mysql-8.4-nogtid")
def test_keys_of_every_kind_keep_their_rows_apart(db, store):
    is_mysql = db.engine == "mysql"
    samples = {
        "BIGINT": ["-9223372036854775808", "-1", "0", "9223372036854775807"],
        "DECIMAL(30, 5)": ["-100", "-99.5", "0", "0.00001", "10"],
        "DOUBLE PRECISION": ["-1e300", "0", "5e-300", "1.5"],
        "VARCHAR(9)": ["''", "'a'", "'B'", "'ab'", "'é😀'"],
        "DATE": ["'1000-01-01'", "'1970-01-01'", "'2026-03-01'"],
        "TIME(6)": ["'00:00:00'", "'01:02:03.000004'"],
        "DATETIME(6)" if is_mysql else "TIMESTAMPTZ": ["'1969-12-31 23:59:59.9'", "'2026-03-01 00:00:00'"],
        "VARBINARY(4)" if is_mysql else "BYTEA": [
            f"x'{digits}'" if is_mysql else f"'\\x{digits}'" for digits in ("", "00", "0000", "0001", "ff")
        ],
    }
    if is_mysql:
        samples |= {"BIGINT UNSIGNED": ["0", "18446744073709551615"], "ENUM('z', 'a')": ["'z'", "'a'"]}
    else:
        samples |= {"BOOL": ["true", "false"], "NUMERIC": ["'NaN'", "'-Infinity'", "1.50"]}
        samples |= {"TIMESTAMP": ["'infinity'", "'-infinity'", "'0044-03-15 BC'"]}
    tables = {f"t{number}": sample for number, sample in enumerate(samples.items())}

    def insert(part):
        for table, (_, keys) in tables.items():
            db.run(f"INSERT INTO {table} VALUES " + ", ".join(f"(0, {key}, {part})" for key in keys))

    for table, (key_type, _) in tables.items():
        order = "k DESC, part" if is_mysql else "k, part"
        db.run(f"CREATE TABLE {table}(v INT, k {key_type}, part INT, PRIMARY KEY({order}))")
    insert(1)
    store.write("1")
    insert(2)
    store.write("2")
    store.run("compact")
    for table, (_, keys) in tables.items():
        db.run(f"UPDATE {table} SET v = 1 WHERE part = 1; UPDATE {table} SET part = 3 WHERE part = 2 AND k = {keys[0]}")
    store.write("3")
    assert_loads(store, chunk__rows=2)


@in_full_run
def test_a_keyless_table_keeps_each_copy_of_a_row(db, store):
    db.run("CREATE TABLE t(a INT, b TEXT); ALTER TABLE t REPLICA IDENTITY FULL")
    store.write("1", "INSERT INTO t SELECT n % 3, NULLIF(n % 2, 0) FROM generate_series(1, 30) n")
    assert_loads(store)
    store.write("2", "DELETE FROM t WHERE ctid IN (SELECT ctid FROM t LIMIT 8); INSERT INTO t VALUES (0, NULL)")
    assert_loads(store)
    store.run("compact")
    store.write("3", "UPDATE t SET a = 2 WHERE ctid IN (SELECT ctid FROM t WHERE a = 1 LIMIT 3)")
    assert len(assert_loads(store).rows("t")) == 23


@in_full_run
def test_values_that_the_log_left_out_are_taken_from_the_older_row(db, store):
    db.run("CREATE TABLE t(id INT PRIMARY KEY, v INT, body TEXT); ALTER TABLE t ALTER body SET STORAGE EXTERNAL")
    store.write("1", "INSERT INTO t SELECT n, 0, repeat(n::text, 5000) FROM generate_series(1, 4) n")
    store.run("compact")
    store.write("2", "UPDATE t SET v = 1; UPDATE t SET id = id + 10 WHERE id < 3; UPDATE t SET id = 2 WHERE id = 11")
    assert all(
        event["unchanged"] == ["body"] for event in store.read(start="earliest").events if event["op"] == "update"
    )
    assert_loads(store)


@pytest.mark.servers("postgres-18", "mysql-8.4-nogtid")
def test_older_rows_take_the_newest_definition(db, store):
    db.run("CREATE TABLE t(id INT PRIMARY KEY, gone INT, old INT); INSERT INTO t VALUES (1, 1, 1), (2, 2, 2)")
    store.write("1")
    store.run("compact")
    reader = store.read("--state", "state").events
    steps = ["ADD added INT DEFAULT 7", "RENAME COLUMN old TO new", "DROP gone"]
    for number, step in enumerate(steps, 3):
        store.write("2", f"ALTER TABLE t {step}; INSERT INTO t(id, added) VALUES ({number}, 0)")
        assert_loads(store)
    Oracle(reader + store.read("--state", "state").events).assert_matches(db)
    assert store.replay(chain__as_of="1").tables[db.table("t")].columns == ["id", "gone", "old"]
    store.run("compact")
    assert_loads(store)


@in_full_run
def test_a_truncate_or_a_new_copy_ends_what_came_before(db, store):
    create_tables(db, "t")
    store.write("1")
    store.run("compact")
    store.write("2", "TRUNCATE t; INSERT INTO t VALUES (1, 1), (2, 2)")
    assert len(assert_loads(store).rows("t")) == 2
    store.run("compact")
    store.write("3", "DELETE FROM t WHERE id = 1", copy_again="public.t")
    assert len(assert_loads(store).rows("t")) == 1


@in_full_run
@pytest.mark.parametrize("compare", ["default", "case-insensitive", "binary"])
def test_a_load_resumes_from_each_chunk_in_any_key_order(db, store, new_host, compare):
    db.run("CREATE TABLE t(k TEXT PRIMARY KEY); INSERT INTO t SELECT unnest('{a,B,c,D,é,É,Z,_,b,A,zz}'::text[])")
    store.write("1")
    store.write("2", "DELETE FROM t WHERE k = 'c'; INSERT INTO t VALUES ('C')")
    host = store.host(new_host, options={"chunk.compare": compare}, kill_each_batch=True)
    host.finish()
    assert host.kills >= 5


@in_full_run
def test_the_pin_holds_whatever_is_written_or_compacted_during_the_load(db, store, new_host, kill_each_batch):
    create_tables(db, "t", "u")
    store.write("1")
    store.run("compact")
    store.write("2", "UPDATE t SET v = 9 WHERE id = 40")
    pinned = {table: in_order(db.rows(table)) for table in "tu"}
    host = store.host(new_host, paused=[BEFORE_READ], kill_each_batch=kill_each_batch)
    host.allow(BEFORE_READ)
    host.run_until(lambda: host.oracle.rows("t"))
    store.write("2", CHANGES)
    store.run("compact")
    store.write("3", "UPDATE u SET v = 1")
    store.run("compact")
    host.restart()
    host.finish()
    for table, rows in pinned.items():
        assert in_order(event["after"] for event in host.oracle.events_of("read", table=table)) == rows
    ops = [event["op"] for event in host.oracle.events]
    assert "snapshot-done" not in ops[ops.index("begin") :]
    assert len(host.oracle.events_of("insert", "update", "delete")) == 8 + 6


@in_full_run
def test_a_transaction_that_is_stored_in_part_belongs_to_the_second_phase(db, store, rowtap, new_host):
    create_tables(db, "t")
    store.write("1")
    writer = store.start_writer("1", batch__max_events=1)
    host = store.host(new_host, paused=[STREAM])
    db.run("INSERT INTO t SELECT n, 0 FROM generate_series(100, 20000) n")
    writer.wait_for(lambda: store.partitions("delta")[0]["position"] > 20, "part of the transaction")
    writer.kill()
    late = store.host(new_host, options={"chunk.rows": 32768})
    late.run_until_event("snapshot-done")
    assert len(late.oracle.events_of("read")) in (6, 19907)
    store.write("1")
    host.finish()
    late.finish()


@in_full_run
def test_a_load_waits_for_the_writers_own_copy(db, store, rowtap):
    create_tables(db, "t")
    writer = store.start_writer("1", snapshot__paused=True)
    writer.wait_for(lambda: store.run("list", status=None).stdout, "the first commit")
    assert "had not finished its copy" in store.run("compact").stderr
    assert "not finished its copy of public.t" in store.read(chain__as_of="1", status=2).stderr
    reader, quitter = (store.start_reader("--until", "caught-up") for _ in range(2))
    for each in (reader, quitter):
        each.wait_for(lambda each=each: "waiting for the writer" in each.stderr.read_text())
    assert quitter.stop().stdout == ""
    writer.stop()
    store.write("1", CHANGES)
    Oracle(reader.wait().events).assert_matches(db)


@in_full_run
def test_a_store_serves_plans_replicas_and_other_stores(db, store, rowtap):
    create_tables(db, "t", rows=10)
    store.write("1")
    store.write("2", CHANGES.replace("70", "75"))
    table = ["-t", "public.t"]
    rowtap.run("check", store.source, *table)
    chunks = rowtap.run("plan", store.source, *table, options={"chunk.rows": 4}).events
    assert len(chunks) > 2
    assert [chunk["from"] for chunk in chunks] + [None] == [None] + [chunk["to"] for chunk in chunks]

    store.read("--to", "sqlite:replica.db")
    store.read("--to", "chain:second")
    store.write("3", "DELETE FROM t WHERE id = 10")
    store.read("--to", "sqlite:replica.db")
    store.read("--to", "chain:second")
    rowtap.run("verify", store.source, *table, "--to", "sqlite:replica.db")
    with closing(sqlite3.connect(rowtap.directory / "replica.db")) as replica:
        assert replica.execute('SELECT count(*) FROM "public.t"').fetchone() == (9,)
    Oracle(rowtap.run("capture", "chain:second", *table, "--until", "caught-up").events).assert_matches(db)


@pytest.mark.servers("postgres", "postgres-18")
def test_merges_of_a_table_far_past_the_memory_cap_stay_within_it(db, store, new_host, tmp_path):
    """The keys are not stored in their order, so the whole table is sorted, and not only its changes."""
    db.run("""CREATE TABLE t(k TEXT PRIMARY KEY, v INT, body TEXT);
              ALTER TABLE t ALTER body SET STORAGE PLAIN""")
    store.write("1")
    store.write("1", "INSERT INTO t SELECT md5(n::text), n, repeat(md5(n::text), 125) FROM generate_series(1, 12000) n")
    store.write("2", "UPDATE t SET v = -v WHERE v % 3 = 0; DELETE FROM t WHERE v % 7 = 0")
    small = {"memory.max_bytes": "1MiB"}
    (tmp_path / "spill").mkdir()
    environment = {"TMPDIR": str(tmp_path / "spill")}

    idle = store.host(new_host, options=small | {"start": "latest"})
    idle.run_until_caught_up()
    allowed = idle.peak_memory() + 4 * MIB
    host = store.host(new_host, options=small | {"chunk.rows": None}, env=environment)
    host.run_until_caught_up()
    host.oracle.assert_matches(db)
    assert paths.is_sanitized() or host.peak_memory() < allowed

    # The cap on its data makes any allocation past it fail. Sanitizers need more address space than any such cap.
    cap = [] if paths.is_sanitized() else ["prlimit", f"--data={8 * MIB}"]
    compact = [paths.program("rowtap"), "chain", "compact", store.path, "-o", "memory.max_bytes=1MiB"]
    subprocess.run([*cap, *compact], env=os.environ | environment, check=True)
    assert store.partitions("snapshot")[0]["bytes"] > 32 * MIB
    assert_loads(store, memory__max_bytes="1MiB")
    assert not any((tmp_path / "spill").iterdir())


@in_full_run
def test_a_merge_that_cannot_spill_says_so(db, store, rowtap):
    create_tables(db, "t")
    store.write("1")
    store.write("2", CHANGES)
    result = rowtap.run("chain", "compact", store.path, env={"TMPDIR": str(store.path / "absent")}, status=1)
    assert "Set TMPDIR" in result.stderr
    assert not store.partitions("snapshot")
