"""`rowtap capture --to chain:DIR`, and the commands that take the store in place of a state directory."""

import datetime
import json

import pytest

from harness import wait_for
from harness.metrics import read_metrics
from harness.recovery import create_tables

pytestmark = pytest.mark.servers("postgres-18")


def test_the_server_is_acknowledged_with_no_reader(db, store):
    create_tables(db, "t")
    store.write("1")
    writer = store.start_writer("1")
    db.run("UPDATE t SET v = 1")
    end = db.value("SELECT pg_current_wal_flush_lsn()")
    confirmed = "SELECT confirmed_flush_lsn >= %s FROM pg_replication_slots"
    wait_for(lambda: db.value(confirmed, [end]), "the slot to move on")
    writer.kill()
    store.replay().assert_matches(db)


def test_the_offset_is_shown_beside_the_writer_and_drop_releases_its_slot(db, store, rowtap):
    create_tables(db, "t")
    store.write("1")
    writer = store.start_writer("1")
    writer.wait_for(lambda: db.run("SELECT 1 FROM pg_replication_slots WHERE active"), "the writer to stream")
    offset = json.loads(rowtap.run("offset", "show", "--to", store.source).stdout)
    assert [(table["table"], table["phase"]) for table in offset["chw"]] == [("public.t", "streaming")]
    assert "has a writer already" in store.start_writer("1").wait(2).stderr
    writer.stop()

    rowtap.run("drop", db.uri(), "--to", store.source)
    assert db.run("SELECT pubname FROM pg_publication UNION SELECT slot_name FROM pg_replication_slots") == []
    store.replay().assert_matches(db)
    store.start_writer("1").wait(3)


def test_the_metrics_count_records_cells_and_syncs(db, store, rowtap):
    create_tables(db, "t")
    store.write("1")
    db.run("INSERT INTO t SELECT n, 0 FROM generate_series(1001, 1500) n")
    store.start_writer("1", "--until", "caught-up", "--metrics", "store.prom").wait()
    shown = read_metrics(rowtap.directory / "store.prom")
    assert (shown["chain_events_total"], shown["chain_cells_total"]) == (502, 1000)
    assert 2 <= shown["chain_records_total"] <= 2 * shown["chain_commits_total"]
    assert 1 <= shown["chain_syncs_total"] <= shown["chain_sync_requests_total"]
    assert shown["chain_sync_seconds_total"] >= shown["chain_longest_sync_seconds"]


def test_the_default_period_is_the_utc_day(db, store):
    create_tables(db, "t")
    first = datetime.datetime.now(datetime.UTC).date().isoformat()
    store.write(None)
    assert set(store.periods("delta")) <= {first, datetime.datetime.now(datetime.UTC).date().isoformat()}
    assert store.periods("delta")


def test_what_cannot_be_written_is_refused_and_changes_nothing(db, store, rowtap):
    create_tables(db, "t")
    store.write("2")
    before = store.files()
    assert "sorts before" in store.start_writer("1", "--until", "caught-up").wait(2).stderr
    assert "--format" in store.start_writer("2", "--until", "caught-up", "--format", "debezium").wait(2).stderr
    assert store.files().keys() == before.keys()
    assert "holds no chain store" in rowtap.run("offset", "show", "--to", f"chain:{store.path}/delta", status=2).stderr
    db.run("UPDATE t SET v = 1")
    assert "--state is not used" in store.start_writer("2", "--until", "caught-up", "--state", "state").wait().stderr
    store.replay().assert_matches(db)
