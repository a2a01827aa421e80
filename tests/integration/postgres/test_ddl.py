"""Changes of definition, which the log does not show: followed where that is exact, and a named error where not."""

import random

import pytest

from harness import CaptureError
from postgres.steps import SIX_ROWS, error_on_resume, hidden_commit, keys_of, set_system, streaming

TOASTED = f"{SIX_ROWS}; ALTER TABLE t ADD note text"

PARTITIONED = """CREATE TABLE t(id int PRIMARY KEY, v int DEFAULT 0) PARTITION BY RANGE (id);
                 CREATE TABLE p1 PARTITION OF t FOR VALUES FROM (0) TO (10);
                 ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1, 0), (2, 0)"""


def run_all(db, script):
    """Each line is a transaction of its own."""
    for line in script.strip().split("\n"):
        db.run(line)


def assert_must_copy_again(host, error, words):
    """The error stays until the table is copied again, and that makes the copy right."""
    assert (error.status, error.table) == ("copy-again", "public.t")
    assert words in error.message
    assert "copy_again=public.t" in error.remedy
    assert error_on_resume(host).status == "copy-again"
    host.restart({"copy_again": "public.t"})
    host.run_until_caught_up()
    host.options["copy_again"] = None
    host.oracle.assert_matches(host.db)


def test_an_added_column_is_announced_without_a_later_row(db, new_host):
    db.run(SIX_ROWS)
    host = streaming(new_host, db, "t")
    db.run(r"""ALTER TABLE t ADD c int DEFAULT 7, ADD n text, ADD b bytea DEFAULT '\x00ff', ADD a int[] DEFAULT '{1,2}',
               ADD at timestamptz NOT NULL DEFAULT '2026-01-02 03:04+01'; ALTER TABLE t ALTER c SET DEFAULT 8""")
    columns = host.run_until_event("schema", 2)["columns"]
    assert [column.get("fill", ...) for column in columns] == [
        ...,
        ...,
        7,
        None,
        "AP8=",
        "{1,2}",
        "2026-01-02T02:04:00Z",
    ]
    host.finish()
    assert len(host.oracle.events_of("schema")) == 2


FOLLOWED = {
    "added": """ALTER TABLE t ADD c int DEFAULT 7
                INSERT INTO t VALUES (1, 1, 1)
                ALTER TABLE t ADD d text NOT NULL DEFAULT 'd'; UPDATE t SET c = 2 WHERE id = 10; ALTER TABLE t ADD e int
                UPDATE t SET e = 3 WHERE id = 20""",
    "renamed_twice": """ALTER TABLE t RENAME v TO w
                        UPDATE t SET w = 1 WHERE id = 10
                        ALTER TABLE t RENAME w TO x; ALTER TABLE t RENAME id TO k
                        UPDATE t SET x = 2 WHERE k = 20""",
    "dropped_not_renamed": """ALTER TABLE t DROP v, ADD w int
                              UPDATE t SET w = 1 WHERE id = 10""",
    "replaced_by_backfill": """ALTER TABLE t ADD w bigint
                               UPDATE t SET w = id
                               ALTER TABLE t DROP v; ALTER TABLE t RENAME w TO v
                               UPDATE t SET v = 1 WHERE id = 10""",
    "replaced_by_another_type": """UPDATE t SET v = 1 WHERE id = 10
                                   ALTER TABLE t DROP v, ADD v text DEFAULT 'new'
                                   UPDATE t SET v = 'newer' WHERE id = 20""",
    "came_and_went": """CREATE DOMAIN brief AS int; ALTER TABLE t ADD c brief DEFAULT 7
                        UPDATE t SET c = 1, v = 1 WHERE id = 10
                        ALTER TABLE t DROP c
                        ALTER TABLE t ADD d int DEFAULT 8
                        UPDATE t SET d = 2 WHERE id = 20""",
    "widened": """ALTER TABLE t ADD s varchar(2) DEFAULT 'ab'
                  UPDATE t SET s = 'cd' WHERE id = 10
                  ALTER TABLE t ALTER s TYPE varchar(4)
                  UPDATE t SET s = 'efgh' WHERE id = 20
                  ALTER TABLE t ALTER s TYPE text""",
    "nullability": """ALTER TABLE t ALTER v SET NOT NULL
                      UPDATE t SET v = 1 WHERE id = 10
                      ALTER TABLE t ALTER v DROP NOT NULL; UPDATE t SET v = NULL WHERE id = 20""",
    "new_key": """UPDATE t SET v = id
                  ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (v)
                  UPDATE t SET id = 1
                  ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, v)
                  DELETE FROM t WHERE v = 10
                  ALTER TABLE t DROP CONSTRAINT t_pkey, REPLICA IDENTITY FULL""",
    "vacuumed": """VACUUM FULL t
                   UPDATE t SET v = 1 WHERE id = 10
                   CLUSTER t USING t_pkey
                   REINDEX TABLE t
                   CREATE INDEX ON t(v); GRANT SELECT ON t TO PUBLIC; ANALYZE t""",
    "truncated": """TRUNCATE t
                    ALTER TABLE t ADD c int; ALTER TABLE t RENAME v TO w
                    INSERT INTO t VALUES (1, 1, 1)""",
}


@pytest.mark.parametrize("behind", [False, True], ids=["live", "behind"])
@pytest.mark.parametrize("name", FOLLOWED)
def test_ddl_is_followed(db, new_host, name, behind):
    db.run(SIX_ROWS)
    host = streaming(new_host, db, "t")
    if behind:
        host.kill()
        host.kill_each_batch = True
        host.options["batch.max_events"] = 2
    for step, line in enumerate(FOLLOWED[name].split("\n")):
        db.run(line)
        if not behind:
            db.run("SELECT pg_logical_emit_message(true, 'step', '')")
            host.run_until_event("message", step + 1)
    host.finish()
    assert len(host.oracle.events_of("read")) == 6
    nullable = {}
    for event in host.oracle.events:
        nullable |= {column["name"]: column["nullable"] for column in event.get("columns", [])}
        assert all(nullable[name] for name, value in event.get("after", {}).items() if value is None)


@pytest.mark.parametrize("table", [SIX_ROWS, TOASTED], ids=["plain", "toasted"])
def test_vacuum_full_may_forget_a_fill_that_was_delivered(db, new_host, table):
    db.run(table)
    host = streaming(new_host, db, "t")
    db.run("ALTER TABLE t ADD c int DEFAULT 7")
    host.finish()
    db.run("VACUUM FULL t")
    host.restart()
    host.finish()


def test_a_toast_table_proves_that_a_rewrite_changed_no_value(db, new_host):
    db.run(TOASTED)
    host = streaming(new_host, db, "t")
    host.kill()
    run_all(db, "ALTER TABLE t ALTER v SET NOT NULL\nVACUUM FULL t\nUPDATE t SET v = 1")
    host.finish()


REFUSED = {
    "same_type": ("ALTER TABLE t ALTER v TYPE int USING v + 100", "rewritten"),
    "then_vacuumed": ("ALTER TABLE t ALTER v TYPE int USING v + 100\nVACUUM FULL t", "rewritten"),
    "after_a_truncate": (
        "TRUNCATE t; INSERT INTO t VALUES (1, 1); ALTER TABLE t ALTER v TYPE int USING 5",
        "rewritten",
    ),
    "other_type": ("ALTER TABLE t ALTER v TYPE text\nUPDATE t SET v = 'a' WHERE id = 10", "rewritten"),
    "same_bytes": ("ALTER TABLE t ALTER v TYPE oid", "type of a column"),
    "volatile_default": ("ALTER TABLE t ADD c float8 DEFAULT random()\nALTER TABLE t ALTER c DROP DEFAULT", "gained"),
    "forgotten_fill": ("ALTER TABLE t ADD c int DEFAULT 7\nUPDATE t SET v = 1 WHERE id = 10\nVACUUM FULL t", "gained"),
    "same_name": ("ALTER TABLE t DROP v, ADD v int DEFAULT 7\nUPDATE t SET v = 1 WHERE id = 10", "same name"),
    "twice_added": (
        "ALTER TABLE t ADD c int\nUPDATE t SET c = 1\nALTER TABLE t DROP c\nALTER TABLE t ADD c int",
        "told apart",
    ),
    "added_or_renamed": (
        "ALTER TABLE t DROP v, ADD c int\nUPDATE t SET c = 1\nALTER TABLE t RENAME c TO d",
        "told apart",
    ),
    "unpublished": (
        "ALTER PUBLICATION p DROP TABLE t\nINSERT INTO t VALUES (1, 0)\n"
        "ALTER PUBLICATION p ADD TABLE t\nUPDATE t SET v = 1",
        "left the publication",
    ),
    "muted": (
        "ALTER PUBLICATION p SET (publish = 'insert')\nDELETE FROM t WHERE id = 10\n"
        "ALTER PUBLICATION p SET (publish = 'insert, update, delete, truncate')",
        "options changed",
    ),
    "replaced": ("DROP TABLE t; CREATE TABLE t(id int PRIMARY KEY, v int); INSERT INTO t VALUES (2, 0)", "dropped"),
    "swapped": ("ALTER TABLE t RENAME TO old; CREATE TABLE t(id int PRIMARY KEY)", "renamed to public.old"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_the_log_hides_is_noticed_after_a_restart(db, new_host, name):
    script, words = REFUSED[name]
    db.run(SIX_ROWS)
    host = streaming(new_host, db, "t", options={"name": "p"})
    host.kill()
    run_all(db, script)
    assert_must_copy_again(host, error_on_resume(host), words)


@pytest.mark.parametrize("name", ["same_type", "unpublished", pytest.param("replaced", marks=pytest.mark.smoke)])
def test_what_the_log_hides_is_noticed_while_streaming(db, new_host, name):
    script, words = REFUSED[name]
    db.run(TOASTED)
    host = streaming(new_host, db, "t", options={"name": "p"})
    run_all(db, script)
    assert_must_copy_again(host, host.run_until_error(), words)


def test_a_rewrite_is_noticed_after_a_column_was_added(db, new_host):
    db.run("""CREATE TABLE t(id int PRIMARY KEY, v int, g int GENERATED ALWAYS AS (id * 2) STORED);
              INSERT INTO t(id, v) VALUES (1, 1)""")
    host = streaming(new_host, db, "t")
    run_all(db, "ALTER TABLE t ADD c int DEFAULT 7\nINSERT INTO t(id, v) VALUES (2, 1)")
    host.run_until_event("insert")
    assert host.oracle.events_of("schema")[-1]["columns"][-1]["fill"] == 7
    db.run("ALTER TABLE t ALTER c TYPE int USING c * 100")
    assert_must_copy_again(host, error_on_resume(host), "rewritten")


def test_ddl_that_is_streamed_before_it_is_visible_is_waited_for(db, new_host):
    db.run(SIX_ROWS)
    host = streaming(new_host, db, "t")
    set_system(db, "synchronous_standby_names", "absent")
    change = hidden_commit(db, "ALTER TABLE t ADD c int DEFAULT 7; UPDATE t SET v = 1 WHERE id = 10")
    asked = "SELECT max(query_start) FROM pg_stat_activity WHERE application_name = 'rowtap'"
    times = set()
    host.run_until(lambda: times.add(db.value(asked)) or len(times) > 3, "the capture to look again and again")
    assert not host.oracle.events_of("update")
    set_system(db, "synchronous_standby_names", "")
    change.result()
    host.finish()


@pytest.fixture(params=["own", "through_root"])
def partitioned(request, db, new_host):
    """A host that has streamed a row's move into a new partition."""
    db.run(PARTITIONED)
    if request.param == "through_root":
        db.run("CREATE PUBLICATION p FOR TABLE t WITH (publish_via_partition_root)")
    host = streaming(new_host, db, "t", options={"name": "p"})
    run_all(db, "CREATE TABLE p2 PARTITION OF t FOR VALUES FROM (10) TO (20)\nUPDATE t SET id = 11 WHERE id = 1")
    host.finish()
    return host


@pytest.mark.smoke
def test_partitions_are_streamed_under_the_name_of_their_table(db, partitioned):
    host = partitioned
    assert (keys_of(host, "delete"), keys_of(host, "insert")) == ([1], [11])
    assert "before" not in host.oracle.events_of("delete")[0]
    host.kill()
    run_all(
        db, "TRUNCATE t\nINSERT INTO t VALUES (3, 3)\nALTER TABLE t ADD c int DEFAULT 7\nINSERT INTO t VALUES (13, 3)"
    )
    host.kill_each_batch = True
    host.finish()
    assert len(host.oracle.events_of("truncate")) == 1


PARTITION_CHANGES = {
    "attached": "CREATE TABLE p3(v int, id int NOT NULL); INSERT INTO p3 VALUES (0, 21);"
    "ALTER TABLE t ATTACH PARTITION p3 FOR VALUES FROM (20) TO (30)",
    "truncated": "TRUNCATE p1",
    "detached": "ALTER TABLE t DETACH PARTITION p2",
    "detached or dropped": "ALTER TABLE t DETACH PARTITION p2; DELETE FROM p2;"
    "ALTER TABLE t ATTACH PARTITION p2 FOR VALUES FROM (10) TO (20)",
}


@pytest.mark.parametrize("words", PARTITION_CHANGES)
def test_rows_that_come_or_go_with_a_partition_are_noticed(db, partitioned, words):
    db.run(PARTITION_CHANGES[words])
    live = partitioned.run_until_error()
    assert (live.status, live.table) == ("copy-again", "public.t")
    assert words in live.message
    assert_must_copy_again(partitioned, error_on_resume(partitioned), words)


def test_empty_partitions_of_any_column_order_join_without_a_new_copy(db, new_host):
    db.run(f"{PARTITIONED}; ALTER TABLE t ALTER id SET DEFAULT 0")
    host = streaming(new_host, db, "t")
    db.run("""CREATE TABLE p2(gone int, v int, id int NOT NULL); ALTER TABLE p2 DROP gone, REPLICA IDENTITY FULL;
              ALTER TABLE t ATTACH PARTITION p2 FOR VALUES FROM (10) TO (20)""")
    host.restart()
    host.finish()
    host.kill()
    run_all(
        db,
        """CREATE TABLE p3 PARTITION OF t FOR VALUES FROM (20) TO (30) PARTITION BY LIST (id)
           CREATE TABLE p31 PARTITION OF p3 DEFAULT; INSERT INTO t VALUES (11, 1), (21, 2)
           VACUUM FULL p2
           ALTER TABLE t ADD c int DEFAULT 7; ALTER TABLE t RENAME v TO w
           UPDATE t SET w = 5 WHERE id = 11
           DELETE FROM t WHERE id = 11""",
    )
    host.finish()
    assert host.oracle.events_of("delete")[0]["before"] == {"id": 11, "w": 5, "c": 7}
    assert len(host.oracle.events_of("read")) == 2


def test_a_partition_can_be_captured_alone_but_not_beside_its_table(db, new_host, rowtap):
    db.run(PARTITIONED)
    host = streaming(new_host, db, "p1")
    db.run("UPDATE t SET v = 1")
    host.finish()
    both = rowtap.run("capture", db.uri(), "-t", "public.t", "-t", "public.p1", status=2)
    assert "share a partition" in both.stderr


def test_inheriting_tables_are_tables_of_their_own(db, new_host):
    db.run(f"{SIX_ROWS}; CREATE TABLE child(extra int) INHERITS (t); INSERT INTO child VALUES (10, 5, 5)")
    host = streaming(new_host, db, "t")
    db.run("UPDATE t SET v = v + 1; DELETE FROM t WHERE id = 10")
    host.finish()
    assert len(host.oracle.rows("t")) == 5


def test_cascades_are_in_the_log(db, new_host):
    db.run("""CREATE TABLE p(id int PRIMARY KEY); INSERT INTO p VALUES (1), (2);
              CREATE TABLE c(id int PRIMARY KEY, pid int REFERENCES p ON DELETE CASCADE ON UPDATE CASCADE);
              INSERT INTO c VALUES (1, 1), (2, 2)""")
    host = streaming(new_host, db, "c")
    db.run("DELETE FROM p WHERE id = 1; UPDATE p SET id = 3 WHERE id = 2; TRUNCATE p CASCADE")
    host.finish()
    assert [event["op"] for event in host.oracle.events_of("delete", "update", "truncate")] == [
        "delete",
        "update",
        "truncate",
    ]


def copy_again_if_told(host, step):
    try:
        step()
    except CaptureError as error:
        assert_must_copy_again(host, error, "told apart")


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 30))])
def test_random_changes_of_columns_with_kills(db, new_host, seed):
    """Steps that cannot be told apart may end in an error, but never in a wrong copy."""
    chance = random.Random(seed)
    db.run(PARTITIONED if seed % 2 else SIX_ROWS)
    host = new_host(db, "t", options={"batch.max_events": 3, "chunk.rows": 1})
    columns = ["v"]
    for step in range(60):
        column, fresh = chance.choice(columns), f"c{step}"
        action = chance.choice(["add", "add", "rename", "drop", "write", "write", "write", "poll", "kill"])
        if action == "add":
            db.run(f"ALTER TABLE t ADD {fresh} int DEFAULT {chance.choice([step, 'NULL'])}")
            columns.append(fresh)
        elif action == "rename":
            db.run(f"ALTER TABLE t RENAME {column} TO {fresh}")
            columns[columns.index(column)] = fresh
        elif action == "drop" and len(columns) > 1:
            db.run(f"ALTER TABLE t DROP {column}")
            columns.remove(column)
        elif action == "write":
            db.run(f"UPDATE t SET {column} = {step} WHERE id IN (1, 10)")
        elif action == "poll" and host.process:
            copy_again_if_told(host, host.poll)
        elif action == "kill":
            copy_again_if_told(host, host.kill if host.process else host.start)
    copy_again_if_told(host, host.finish)
    host.oracle.assert_matches(db)
