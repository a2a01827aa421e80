"""Each event reaches a read_committed consumer once, whatever happens to rowtap or the broker."""

import re
from pathlib import Path

import pytest
from confluent_kafka import Producer

from harness.metrics import read_metrics
from harness.waiting import TIMEOUT_S
from harness.workload import Workload
from harness.writers import Writers

pytestmark = [pytest.mark.kafka, pytest.mark.servers("postgres-18")]

TABLE = "CREATE TABLE t(id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')"


def test_kills_of_rowtap_and_a_crash_of_the_broker_lose_and_repeat_nothing(db, broker, capture, tmp_path):
    workload = Workload(db)
    options = {"chunk.rows": 50, "snapshot.max_rows_per_second": 600}

    def stored():
        writers.spur()
        return len(broker.read(capture.offsets_topic, False, "read_uncommitted").get(capture.offsets_topic, []))

    def wait_for_commits(running):
        before = stored()
        running.wait_for(lambda: stored() > before + 5, "commits")

    with Writers(db, workload.write) as writers:
        for _ in range(2):
            running = capture.start(options=options)
            wait_for_commits(running)
            running.kill()
        metrics = tmp_path / "metrics"
        running = capture.start("--metrics", metrics, options=options)
        wait_for_commits(running)
        broker.stop()
        try:
            workload.write_big("while the broker is down")
            running.wait_for(lambda: read_metrics(metrics).get("target_connected") == 0, "the outage to show")
        finally:
            broker.start()
        running.wait_for(lambda: read_metrics(metrics).get("target_reconnects_total"), "the broker to be back")
        wait_for_commits(running)
        running.stop()
    capture.catch_up()
    capture.assert_matches()


def test_a_writer_that_the_broker_fences_with_no_successor_goes_on(db, broker, capture):
    """A broker does the same to a writer whose transaction has timed out."""
    db.run(TABLE)
    running = capture.start()
    running.wait_for(lambda: capture.count("t", "read") == 2)
    Producer(broker.settings | {"transactional.id": capture.offsets_topic}).init_transactions(TIMEOUT_S)
    db.run("INSERT INTO t VALUES (3, 'c')")
    running.wait_for(lambda: capture.count("t", "insert") == 1)
    assert "the target is back" in running.stop().stderr
    capture.assert_matches()


@pytest.mark.smoke
def test_a_second_writer_fences_the_first_for_good(db, capture):
    db.run(TABLE)
    first = capture.start()
    first.wait_for(lambda: capture.count("t", "read") == 2)
    assert "Give --format json" in capture.start("--format", "debezium").wait(2).stderr
    second = capture.start()
    refusal = first.wait(2).stderr
    assert "this capture is fenced: another writer" in refusal
    assert f"process {second.process.pid} " in refusal
    db.run("INSERT INTO t VALUES (3, 'c')")
    second.wait_for(lambda: capture.count("t", "insert") == 1)
    assert "fenced" not in second.stop().stderr
    capture.assert_matches()


def test_a_capture_of_another_source_is_refused_before_it_fences_the_first(db, rowtap, capture, private_server):
    db.run(TABLE)
    first = capture.start()
    first.wait_for(lambda: capture.count("t", "read") == 2)
    other = private_server().new_database()
    other.run(TABLE)
    words = ["capture", other.uri(), "-t", other.table("*"), "--to", capture.uri]
    refusal = rowtap.run(*words, options={"topics.prefix": capture.prefix}, status=None)
    assert refusal.status != 0
    assert "belongs to another source" in refusal.stderr
    assert "topics.prefix of its own" in refusal.stderr
    db.run("INSERT INTO t VALUES (3, 'c')")
    first.wait_for(lambda: capture.count("t", "insert") == 1)
    assert "fenced" not in first.stop().stderr


@pytest.mark.smoke
def test_offsets_and_batches_are_cut_to_a_topics_limit_and_a_larger_record_is_named(db, broker, capture):
    columns = ", ".join(f"column_with_quite_a_long_name_{n} int" for n in range(20))
    db.run(";".join(f"CREATE TABLE wide{n}(id int PRIMARY KEY, {columns})" for n in range(12)))
    db.run(f"{TABLE}; INSERT INTO t SELECT n, md5(n::text) FROM generate_series(3, 300) n")
    broker.create(capture.offsets_topic, cleanup_policy="compact", max_message_bytes=2000)
    broker.create(capture.topic("t"), max_message_bytes=5000)
    capture.catch_up()
    assert b"image.3" in {record.key for record in broker.read(capture.offsets_topic)[capture.offsets_topic]}

    db.run("INSERT INTO t VALUES (301, 'before'), (302, repeat('x', 9000))")
    refusal = capture.catch_up(status=2).stderr
    assert f"a record of {db.table('t')} takes" in refusal
    assert "max.message.bytes" in refusal
    assert capture.count("t", "insert") == 0
    capture.catch_up(options={"kafka.compression.type": "zstd"})

    db.run("INSERT INTO t SELECT 303, string_agg(md5(n::text), '') FROM generate_series(1, 40000) n")
    refusal = capture.catch_up(options={"kafka.compression.type": "zstd"}, status=2).stderr
    assert f"a record of {db.table('t')} takes" in refusal
    broker.alter(capture.topic("t"), "max.message.bytes", 2000000)
    capture.catch_up(options={"kafka.queue.buffering.max.kbytes": 100})
    capture.assert_matches()


def test_records_that_a_full_queue_turns_away_follow_in_order(db, capture):
    db.run(TABLE)
    capture.catch_up()
    db.run("DO $$ BEGIN FOR n IN 1..100 LOOP UPDATE t SET v = n WHERE id = 1; END LOOP; END $$")
    capture.catch_up(options={"kafka.queue.buffering.max.messages": 7})
    updates = [event["after"]["v"] for event in capture.values("t") if event["op"] == "update"]
    assert updates == [str(n) for n in range(1, 101)]
    capture.assert_matches()


@pytest.mark.unsanitized
def test_memory_is_bounded_while_the_broker_is_slower_than_the_source(db, capture):
    db.run("CREATE TABLE t AS SELECT n AS id, repeat('x', 1500) AS v FROM generate_series(1, 100000) n")
    db.run("ALTER TABLE t ADD PRIMARY KEY (id)")
    running = capture.start()
    running.wait_for(lambda: [table["phase"] for table in (capture.offset() or {}).get("chw", [])] == ["streaming"])
    status = Path(f"/proc/{running.process.pid}/status").read_text()
    running.stop()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 96 << 10
