"""Links that are cut or go silent at seeded points, and servers that restart, cost no row and repeat none."""

import random

import pytest

from harness import BEFORE_READ
from harness.recovery import SERVERS, create_tables, writers

pytestmark = pytest.mark.servers(*SERVERS)


def reconnects(host):
    return host.stats()["reconnects"]


def break_link(host, proxy, chance, stall):
    before = reconnects(host)
    proxy.cut_after(chance.randrange(1, 6000), stall)
    host.run_until(lambda: proxy.budget is None and reconnects(host) > before, "the fault to be noticed")
    proxy.resume()


def move_on(host):
    """A capture that delivers something starts its pauses afresh."""
    count = len(host.oracle.events)
    host.run_until(lambda: len(host.oracle.events) > count, "the capture to go on")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_cuts_and_stalls_under_writers(db, new_host, new_proxy, seed):
    chance = random.Random(seed)
    create_tables(db, "a", "b", rows=100)
    proxy = new_proxy(db.server)
    options = {"source": db.uri(port=proxy.port), "chunk.rows": 10, "chunk.workers": 2, "batch.max_events": 3}
    host = new_host(db, options=options, paused=[BEFORE_READ])
    host.run_until_event("schema")
    host.restart({"link.timeout_ms": 3000})
    with writers(host, "a", "b", keys=1000):
        host.allow(BEFORE_READ, 3)
        host.run_until_event("read")
        for turn in range(5):
            host.allow(BEFORE_READ, 2)
            move_on(host)
            break_link(host, proxy, chance, stall=turn == seed % 5)
        assert not (host.oracle.snapshot_done("a") and host.oracle.snapshot_done("b"))
        host.release()
        host.run_until_caught_up()
        for turn in range(5):
            move_on(host)
            break_link(host, proxy, chance, stall=turn == seed % 5)
    host.options["link.timeout_ms"] = None
    host.finish()


def test_a_server_restarts_in_mid_snapshot_and_while_streaming(private_server, new_host):
    server = private_server()
    db = server.new_database()
    create_tables(db, "t", rows=40)
    host = new_host(db, "t", options={"snapshot.max_rows_per_second": 4})
    with writers(host, "t", keys=400):
        host.run_until_event("read", 4)
        host.set("snapshot.paused", True)
    server.restart()
    assert not host.oracle.snapshot_done("t")

    with writers(host, "t", keys=400):
        host.set("snapshot.max_rows_per_second", 0)
        host.set("snapshot.paused", False)
        host.run_until_caught_up()
        move_on(host)
    server.restart()
    db.run("UPDATE t SET v = -1")
    host.run_until_match()
    assert reconnects(host) >= 2
    host.finish()
    host.close()
