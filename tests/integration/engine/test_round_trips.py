"""Small tables, transactions and the statements of a chunk share their round trips, and keep every promise."""

import pytest

from harness import BEFORE_READ, Proxy, paths
from harness.recovery import SERVERS, create_tables, read_until_event, writers
from harness.waiting import wait_for

pytestmark = pytest.mark.servers(*SERVERS, "mysql-8.4-nogtid")

TOGETHER = {"chunk.rows": 2100}  # the fewest at which a table is taken to be one chunk


def small_tables(db, count):
    names = [f"small_{number:02}" for number in range(count)]
    create_tables(db, *names)
    return names


def readable(db, proxy):
    return {"source": db.uri(port=proxy.port)} | ({"mysql.tls": "disabled"} if db.engine == "mysql" else {})


def count_naming(proxy, *words):
    """Requests that come by the clock, and so more often on a slow machine, name no table."""
    return sum(any(word in request for word in words) for request in proxy.requests)


def test_small_tables_take_fewer_round_trips_than_there_are_tables(db, new_host, new_proxy):
    names = small_tables(db, 30)
    proxy = new_proxy(db.server)
    host = new_host(db, options=TOGETHER | readable(db, proxy))
    host.run_until_caught_up()
    host.oracle.assert_matches(db)
    assert 0 < count_naming(proxy, b"small_", b"reltuples", b"table_rows") < len(names) / 2


def test_a_backlog_takes_no_round_trip_for_each_transaction(db, new_host, new_proxy):
    count = 2000
    if db.engine == "postgres":
        db.run("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE t(id INT PRIMARY KEY, v mood)")
    else:
        db.run("CREATE TABLE t(id INT PRIMARY KEY, v ENUM('calm'))")
    proxy = new_proxy(db.server)
    host = new_host(db, options=readable(db, proxy))
    host.run_until_caught_up()
    host.close()
    db.run("".join(f"BEGIN; INSERT INTO t VALUES ({key}, 'calm'); COMMIT;" for key in range(count)))
    proxy.requests.clear()
    host.start()
    host.run_until_caught_up()
    host.oracle.assert_matches(db)
    assert len(proxy.requests) < count / 4


def test_tables_that_are_read_together_under_writers_and_a_kill(db, new_host):
    names = small_tables(db, 12)
    host = new_host(db, options=TOGETHER, paused=[BEFORE_READ])
    with writers(host, *names):
        host.allow(BEFORE_READ, 2)
        read_until_event(host, "snapshot-done")
        host.restart()
        host.release()
        host.run_until_caught_up()
    host.finish()


@pytest.mark.parametrize("fault", ["grown", "altered", "locked"])
def test_one_odd_table_does_not_spoil_those_that_are_read_with_it(db, new_host, fault):
    *others, last = small_tables(db, 10)
    odd = others.pop(4)
    host = new_host(db, options=TOGETHER | {"snapshot.paused": True})
    host.run_until_event("schema", count=10)
    blocker = db.connect()
    if fault == "grown":
        blocker.run(f"INSERT INTO {odd} VALUES " + ",".join(f"({key}, 1)" for key in range(100, 2400)))
    elif fault == "altered":
        blocker.run(f"ALTER TABLE {odd} ADD w INT")
    else:
        blocker.run(f"BEGIN; LOCK {odd}" if db.engine == "postgres" else f"LOCK TABLES {odd} WRITE")
    host.set("snapshot.paused", False)
    host.run_until(lambda: all(host.oracle.snapshot_done(table) for table in others[:4]), "the tables before it")
    blocker.close()
    host.run_until(lambda: host.oracle.snapshot_done(last), "the last table")
    host.finish()


@pytest.fixture
def distant(db, cleanup):
    """Far enough for MySQL's driver to send each chunk's statements at once."""
    return cleanup.enter_context(Proxy(db.server.port, delay_s=0.003))


def test_a_distant_chunk_takes_one_round_trip(db, new_host, distant):
    chunks = 40
    create_tables(db, "far_off", rows=5 * chunks)
    host = new_host(db, options={"chunk.rows": 5} | readable(db, distant))
    host.run_until_caught_up()
    host.oracle.assert_matches(db)
    # A sparse key takes a second transaction to find each chunk's end.
    assert 2 * chunks <= count_naming(distant, b"far_off") < 3 * chunks


@pytest.mark.servers("m*")
@pytest.mark.parametrize("limit", [1, 0], ids=["prepared", "refused"])
def test_a_distant_chunk_is_a_prepared_statement_where_the_server_allows_one(db, new_host, distant, limit):
    def executions():
        return int(db.run("SHOW GLOBAL STATUS LIKE 'Com_stmt_execute'")[0][1])

    create_tables(db, "t", rows=50)
    wait_for(lambda: db.run("SHOW GLOBAL STATUS LIKE 'Prepared_stmt_count'")[0][1] == "0", "earlier sessions to end")
    db.run(f"SET GLOBAL max_prepared_stmt_count = {limit}")
    before = executions()
    host = new_host(db, options={"chunk.rows": 5} | readable(db, distant))
    host.run_until_caught_up()
    host.oracle.assert_matches(db)
    has_connector = "MYSQL_CLIENT_MODULE_NAME:INTERNAL=libmariadb" in (paths.build / "CMakeCache.txt").read_text()
    assert (executions() - before >= 10) == bool(limit and has_connector)
    assert distant.accepted < 10


def test_distant_chunks_under_writers_a_migration_and_a_kill(db, new_host, distant):
    create_tables(db, "t", "odd", rows=12)
    if db.engine == "mysql":  # a label with a question mark needs a query in the middle of each read
        db.run("ALTER TABLE odd ADD mood ENUM('calm', 'odd?') DEFAULT 'odd?', ADD note TEXT CHARSET latin2")
    host = new_host(db, options={"chunk.rows": 3} | readable(db, distant), paused=[BEFORE_READ])
    with writers(host, "t", "odd"):
        host.allow(BEFORE_READ, 2)
        read_until_event(host, "read")
        db.run("ALTER TABLE t ADD w INT")
        host.restart()
        host.release()
        host.run_until_caught_up()
    host.finish()
