"""The streaming source, without Spark."""

import base64
import random

import pytest

import rowtap
from harness import wait_for
from harness.writers import Writers
from python.steps import Query, data_source, write_at_random

pytestmark = pytest.mark.python

TRUTH = "SELECT id, v, note FROM t ORDER BY id"
LARGE = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n)"


@pytest.fixture
def new_query(db, numbers):
    queries = []
    yield lambda **options: queries.append(Query(db, **options)) or queries[-1]
    for query in queries:
        query.close()


def summary(rows):
    return [(row["_order"], row["_op"], row["id"]) for row in rows]


def test_it_converges_when_anything_is_run_again_under_writers(db, new_query):
    chance, options = random.Random(1), {"batch.max_events": 3, "micro_batch.max_bytes": 200}
    query = new_query(**options)
    with Writers(db, write_at_random) as writers:
        for _ in range(15):
            wait_for(lambda: writers.spur() or query.plan())
            for partition in query.partitions() * 2:
                writers.spur()
                query.run([partition])
            if len(query.offsets) == 1 or chance.random() < 0.4:
                query.restart(**options)
                query.run()
    query.catch_up()
    assert query.merged() == db.run(TRUTH)
    assert {row["_op"] for row in query.rows} >= {"read", "update"}


def test_a_micro_batch_inside_a_transaction_is_the_same_after_a_restart(db, new_query):
    query = new_query(batch__max_events=7, micro_batch__max_bytes=1)
    assert {(row["_op"], row["_order"]) for row in query.step()} == {("read", 0)}
    db.run("UPDATE t SET id = id + 1, v = 1")
    first, second = query.step(), query.step()
    assert summary(first)[:2] == [(1, "delete", 0), (2, "insert", 1)]
    assert rowtap.Offset.from_bytes(base64.b64decode(query.offset(-1)["offset"])).transaction

    query.restart()
    assert query.run() == second
    assert [row["_order"] for row in first + second + query.step()] == list(range(1, 201))
    assert query.merged() == db.run(TRUTH)


def test_rows_that_move_or_go_while_chunks_are_read_converge(db, new_query):
    query = new_query()
    query.plan()
    partitions = query.partitions()
    query.run(partitions[:2])
    db.run("UPDATE t SET id = 5 WHERE id = 990; UPDATE t SET id = 995 WHERE id = 0; DELETE FROM t WHERE id = 10")
    query.run(partitions[2:])
    assert query.merged() != db.run(TRUTH)
    query.step()
    assert query.merged() == db.run(TRUTH)


def test_a_truncate_during_the_snapshot_converges(db, new_query):
    query = new_query()
    query.plan()
    partitions = query.partitions()
    query.run(partitions[:2])
    db.run("TRUNCATE t")
    db.run("INSERT INTO t VALUES (10, 1, 'again')")
    query.restart()
    query.run()
    assert summary(query.catch_up()) == [(1, "truncate", None), (2, "insert", 10)]
    assert query.merged() == db.run(TRUTH)


def test_a_filtered_stream_converges_on_the_servers_selection(db, new_query):
    if db.engine == "postgres":
        db.run("ALTER TABLE t REPLICA IDENTITY FULL")
    query = new_query(filter="v = 0 AND id < 500", columns="id, note")
    query.step()
    db.run("UPDATE t SET v = 1 WHERE id < 100; UPDATE t SET id = 5 WHERE id = 990; UPDATE t SET v = 0 WHERE id = 20")
    query.step()
    assert query.merged() == db.run("SELECT id, note FROM t WHERE v = 0 AND id < 500 ORDER BY id")


@pytest.mark.servers("postgres*")
def test_an_unchanged_value_is_named_and_one_that_moves_is_refused(db, new_query):
    db.run(f"UPDATE t SET note = {LARGE} WHERE id = 0")
    query = new_query()
    query.step()
    db.run("UPDATE t SET v = 1 WHERE id < 20")
    assert {row["id"]: row["_unchanged"] for row in query.step()} == {0: ["note"], 10: None}
    assert query.merged() == db.run(TRUTH)

    db.run("UPDATE t SET id = 5 WHERE id = 0")
    for _ in range(2):
        with pytest.raises(rowtap.CopyAgainError, match="REPLICA IDENTITY FULL"):
            query.step()
    query.restart(columns="id, v")
    assert summary(query.step()) == [(3, "delete", 0), (4, "insert", 5)]


@pytest.mark.servers("postgres*")
def test_only_a_commit_moves_the_slot(db, new_query):
    def slot():
        return db.value("SELECT confirmed_flush_lsn::text FROM pg_replication_slots")

    query = new_query()
    query.step()
    db.run("UPDATE t SET v = 1")
    query.step()
    query.restart()
    query.run()
    assert slot() == query.offset(0)["position"]
    query.reader.commit(query.offset(1))
    assert slot() == query.offset(1)["position"]

    db.run("CREATE TABLE other AS SELECT 1")
    assert wait_for(query.plan)
    assert query.run() == []
    query.reader.commit(query.offset(2))
    wait_for(lambda: slot() == query.offset(2)["position"], "the slot to pass other tables' changes")


def test_an_added_column_is_left_out_until_a_new_checkpoint(db, new_query):
    query = new_query()
    query.step()
    db.run("ALTER TABLE t ADD extra INT DEFAULT 7")
    db.run("UPDATE t SET v = 1 WHERE id = 0")
    query.step()
    assert query.merged() == db.run(TRUTH)
    query.restart()
    with pytest.raises(rowtap.TableChangedError, match="no column extra"):
        query.step()
    query.restart(columns="id, v, note")
    assert query.catch_up() == []


def test_a_dropped_column_needs_a_restart_and_a_replaced_one_is_refused(db, new_query):
    query = new_query()
    query.step()
    db.run("ALTER TABLE t DROP note")
    db.run("UPDATE t SET v = 1 WHERE id = 0")
    with pytest.raises(rowtap.TableChangedError, match="no column note"):
        query.catch_up()
    query.restart()
    assert summary(query.catch_up()) == [(1, "update", 0)]

    db.run("ALTER TABLE t DROP v, ADD v INT DEFAULT 3")
    with pytest.raises(rowtap.CopyAgainError, match=r"replaced.*\nStart the query with a new checkpoint"):
        query.catch_up()


def test_what_cannot_converge_is_refused_before_anything_is_made(db, new_query):
    db.run("CREATE TABLE keyless(v INT)")
    with pytest.raises(rowtap.BadSetupError, match="no key"):
        new_query(table="keyless").plan()
    with pytest.raises(rowtap.BadUsageError, match="key's column id"):
        new_query(columns="v").plan()
    if db.engine == "postgres":
        with pytest.raises(rowtap.BadUsageError, match="option name"):
            new_query(name=None).plan()
    source = data_source(db)
    with pytest.raises(rowtap.BadUsageError, match="changes"):
        source.streamReader(source.schema())
    assert db.engine != "postgres" or not db.run("SELECT 1 FROM pg_replication_slots")


def test_a_checkpoint_of_another_table_or_a_damaged_one_is_refused(db, new_query):
    db.run("CREATE TABLE u(id INT PRIMARY KEY)")
    query = new_query()
    query.step()
    query.restart(table="u")
    with pytest.raises(rowtap.BadUsageError, match="checkpoint is of"):
        query.plan()
    query.offsets[-1] = query.offsets[-1].replace('"order"', '"other"')
    with pytest.raises(rowtap.BadOffsetError, match="damaged"):
        query.plan()
