"""The test host's gates hold the engine where they say, so the races that other tests stage do take place."""

import pytest

from harness import AFTER_READ, BEFORE_READ, STREAM


@pytest.fixture(autouse=True)
def _table(db):
    db.run("CREATE TABLE t(id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (10, 0), (20, 0), (30, 0), (40, 0)")


def test_a_chunk_held_before_its_read_sees_a_later_write(db, new_host, kill_each_batch):
    host = new_host(db, "t", paused=[BEFORE_READ], kill_each_batch=kill_each_batch)
    host.allow(BEFORE_READ)
    host.run_until(lambda: len(host.oracle.rows("t")) == 2)
    host.run_until_held(BEFORE_READ)
    db.run("UPDATE t SET id = 5 WHERE id = 40; UPDATE t SET v = 1 WHERE id = 30")
    host.finish()
    assert [event["key"] for event in host.oracle.events_of("insert", "update", "delete")] == [{"id": 5}]
    assert (host.kills > 0) == kill_each_batch


def test_a_chunk_held_after_its_read_is_not_delivered(db, new_host, kill_each_batch):
    host = new_host(db, "t", paused=[AFTER_READ], kill_each_batch=kill_each_batch)
    host.run_until_held(AFTER_READ)
    db.run("UPDATE t SET v = 1 WHERE id = 10")
    while host.poll():
        pass
    assert host.oracle.rows("t") == []
    host.finish()


@pytest.mark.smoke
def test_a_shut_stream_passes_only_the_records_allowed(db, new_host):
    host = new_host(db, "t", options={"batch.max_events": 1})
    host.run_until_caught_up()
    host.pause(STREAM)
    passed = host.passed(STREAM)
    db.run("INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
    host.allow(STREAM, 2)
    host.run_until_held(STREAM)
    assert host.passed(STREAM) == passed + 2
    assert len(host.oracle.events_of("insert")) <= 1
    host.finish()


def test_a_killed_host_resumes_from_an_older_offset_that_it_did_not_acknowledge(db, new_host):
    host = new_host(db, "t", ack=False)
    host.run_until_caught_up()
    stored = len(host.batches)
    db.run("DELETE FROM t WHERE id = 10")
    first = host.run_until_event("delete")
    host.kill()
    host.rewind(stored)
    host.start()
    assert host.run_until_event("delete") == first
    host.finish()
