"""What every target promises: each event once, whatever fails and whatever happens to the tables."""

import itertools
import re
import signal

import pytest

from harness import paths
from harness.metrics import read_metrics
from harness.postgres_target import PostgresTarget
from harness.targets import Chain, Files, Kafka, OneFile, Sqlite

# Each is called with the test's `request`, `db` and `rowtap`.
KINDS = [
    pytest.param(lambda _, *both: OneFile(*both), id="file"),
    pytest.param(lambda _, *both: Files(*both), id="files"),
    pytest.param(lambda _, *both: Sqlite(*both), id="sqlite"),
    pytest.param(lambda _, *both: Chain(*both), id="chain"),
    pytest.param(
        lambda request, *both: Kafka(*both, request.getfixturevalue("broker")),
        id="kafka",
        marks=[pytest.mark.kafka, pytest.mark.servers("postgres-18")],
    ),
    pytest.param(lambda request, *both: PostgresTarget(*both, request.getfixturevalue("target_db")), id="postgresql"),
]
ACCEPT_ALL = {"accept": "delete-where,update-where,rename"}

on_postgres = pytest.mark.servers("postgres*")


@pytest.fixture(params=KINDS)
def target(request, db, rowtap):
    db.run("CREATE TABLE t(id INT PRIMARY KEY, v INT, note TEXT); CREATE TABLE keyless(v INT)")
    if db.engine == "postgres":
        db.run("ALTER TABLE keyless REPLICA IDENTITY FULL")
    db.run("INSERT INTO t VALUES " + ",".join(f"({key}, 0, 'row {key}')" for key in range(12)))
    db.run("INSERT INTO keyless VALUES (1), (1), (2)")
    return request.param(request, db, rowtap)


def write_some(db, turn):
    """Keyless rows show any event that is applied twice."""
    key = 100 + 2 * turn
    db.run(f"""INSERT INTO t(id, v) VALUES ({key}, 0); UPDATE t SET id = {key + 1} WHERE id = {key};
               UPDATE t SET v = v + 1 WHERE id < 2; DELETE FROM t WHERE id = {key - 3};
               INSERT INTO keyless VALUES ({turn % 3})""")
    if turn % 8 == 7:
        db.run(f"ALTER TABLE t ADD c{turn} INT DEFAULT {turn}")


def strike_at_every_step(target, action):
    """Each run has new work, and is struck one step later than the last, until one is done before that step."""
    struck = target.rowtap.directory / "struck"
    preload = {"LD_PRELOAD": str(paths.program("step-fault.so")), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    step = 0
    for turn in itertools.count():
        step += 1 + max(step - 30, 0) // 4  # a database's pages would take hundreds of runs
        write_some(target.db, turn)
        struck.unlink(missing_ok=True)
        fault = preload | {"STEP_FAULT": f"{step} {target.port} {action}"}
        result = target.catch_up(None, options={"chunk.rows": 5, "link.retry_at_start": True}, env=fault)
        target.assert_sound()
        if not struck.exists():
            break
        yield result
    assert result.status == 0, result.stderr
    assert turn >= 5
    target.assert_matches()


@on_postgres
def test_a_kill_at_any_step_loses_and_repeats_nothing(target):
    for result in strike_at_every_step(target, "kill"):
        assert result.status == -signal.SIGKILL, result.stderr


@on_postgres
def test_a_full_disk_is_named_and_a_lost_connection_is_made_again_at_any_step(target):
    for result in strike_at_every_step(target, "fail"):
        is_named = result.status == 1 and any(words in result.stderr for words in ("space", "disk"))
        assert result.status == 0 or (is_named and not target.port), result.stderr


def test_schema_changes_new_copies_and_tables_that_come_and_go(target, db):
    retype = "ALTER {} TYPE {}" if db.engine == "postgres" else "MODIFY {} {}"
    target.options |= {"on_table_error": "copy-again"}
    target.catch_up()
    for statements in [
        "ALTER TABLE t ADD w INT DEFAULT 7; UPDATE t SET w = 8 WHERE id = 1; ALTER TABLE t RENAME COLUMN v TO u",
        "UPDATE t SET u = 1 WHERE id < 5; ALTER TABLE t DROP note; TRUNCATE keyless; INSERT INTO keyless VALUES (3)",
        f"ALTER TABLE t {retype.format('u', 'DECIMAL(9,2)')}; UPDATE t SET u = 1.25 WHERE id = 3",
        "DROP TABLE keyless; CREATE TABLE later(id INT PRIMARY KEY); INSERT INTO later VALUES (1)",
    ]:
        db.run(statements)
        target.catch_up()
        target.assert_matches()
    db.run("DELETE FROM t WHERE id > 8")
    target.catch_up(options={"copy_again": db.table("t")})
    target.assert_matches()


@on_postgres
def test_a_bad_setting_makes_nothing(target, db, rowtap):
    for options in (
        {"tables.exclude": "no_schema"},
        {"columns.mask": "public.t: note=blur"},
        {"filter": "public.t: ="},
        # Only the source can refuse these.
        {"columns.exclude": "public.t: no_column"},
        {"columns.exclude": "public.no_table: note"},
        {"tables": "public.missing"},
    ):
        target.catch_up(2, options=options)
    assert [path.name for path in rowtap.directory.iterdir() if not path.name.startswith("rowtap-")] == []
    assert db.run("SELECT slot_name FROM pg_replication_slots UNION SELECT pubname FROM pg_publication") == []
    assert target.offset() is None


@on_postgres
def test_a_bad_setting_leaves_a_capture_that_has_started_as_it_is(target, db):
    target.catch_up()
    target.catch_up(2, options={"columns.exclude": "public.t: no_column"})
    write_some(db, 0)
    target.catch_up()
    target.assert_matches()


@on_postgres
def test_a_check_makes_nothing_and_passes_before_and_after_the_first_copy(target, db, rowtap):
    check = ["check", db.uri(), "-t", db.table("*")]
    assert target.run(*check).stdout.startswith("Ready to capture")
    assert [path.name for path in rowtap.directory.iterdir() if not path.name.startswith("rowtap-")] == []
    assert target.offset() is None
    target.catch_up()
    assert target.run(*check).stdout.startswith("Ready to capture")


@on_postgres
def test_the_remedy_for_a_dropped_capture_works(target, db):
    target.catch_up()
    target.run("drop", db.uri())
    write_some(db, 0)
    key, value = re.search(r"remedy: .* the option (\w+)=([\w-]+)", target.catch_up(3).stderr).groups()
    target.catch_up(options={key: value})
    target.assert_matches()


def test_set_events_take_the_place_of_new_copies(target, db):
    if db.engine == "postgres":
        db.run("""CREATE TABLE p(id INT PRIMARY KEY) PARTITION BY RANGE (id);
                  CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (5);
                  CREATE TABLE high PARTITION OF p FOR VALUES FROM (5) TO (10); INSERT INTO p VALUES (1), (2), (7)""")
        change = "DROP TABLE low"
    else:
        db.run("""CREATE TABLE p(id INT PRIMARY KEY, owner INT,
                                 FOREIGN KEY (owner) REFERENCES t(id) ON DELETE CASCADE ON UPDATE CASCADE);
                  INSERT INTO p VALUES (1, 1), (2, 1), (3, 2), (4, 3)""")
        change = "DELETE FROM t WHERE id = 1; UPDATE t SET id = 50 WHERE id = 2"
    if not target.takes_set_events:
        assert "accept" in target.catch_up(2, options=ACCEPT_ALL).stderr
        return
    target.options |= ACCEPT_ALL
    target.catch_up()
    for statements in (change, "ALTER TABLE keyless RENAME TO renamed; INSERT INTO renamed VALUES (9)"):
        db.run(statements)
        target.catch_up(options={"on_table_error": "fail"})
        target.assert_matches()


@on_postgres
def test_there_is_one_writer_at_a_time_and_the_offset_can_be_read_beside_it(target, db, rowtap):
    metrics = rowtap.directory / "first.prom"
    first = target.start("--metrics", metrics)
    first.wait_for(lambda: {table["phase"] for table in (target.offset() or {}).get("chw", [])} == {"streaming"})
    assert "streaming" in target.run("status", db.uri(), "--max-lag", 60).stdout
    assert target.run("drop", db.uri(), status=2).stderr
    if target.fences:
        second = target.start()
        write_some(db, 0)
        assert first.wait(None).status != 0
        second.stop()
    else:
        assert "rowtap: error: " in target.catch_up(2).stderr
        write_some(db, 0)
        first.stop()
    assert read_metrics(metrics)["target_commits_total"] > 0
    target.catch_up()
    target.assert_matches()

    target.run("drop", db.uri())
    assert db.run("SELECT slot_name FROM pg_replication_slots UNION SELECT pubname FROM pg_publication") == []
    assert "does not exist" in target.run("status", db.uri(), status=3).stderr
