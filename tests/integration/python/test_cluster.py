"""The source in Spark itself, on a cluster of two executor processes. One session serves every test and server."""

import base64
import json
import os
import signal
import sys
import time
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pyspark
import pytest
import spark_merge
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf

from harness import wait_for
from harness.java import QUICK_START
from harness.writers import Writers
from python.steps import write_at_random

pytestmark = [pytest.mark.spark, pytest.mark.timeout(900)]

PATIENCE_S = 400
PASSWORD = "hunter2-in-no-file"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Nothing registers the source: Spark must find it."""
    os.environ.update(
        PYSPARK_PYTHON=sys.executable,
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_SCALA_VERSION="2.13",
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        SPARK_LOCAL_DIRS=str(tmp_path_factory.mktemp("spark")),
        TZ="UTC",
    )
    time.tzset()
    settings = {
        "spark.master": "local-cluster[2, 1, 1024]",
        "spark.driver.extraJavaOptions": " ".join(QUICK_START),
        "spark.executor.extraJavaOptions": " ".join(QUICK_START),
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.python.filterPushdown.enabled": True,
        "spark.python.authenticate.socketTimeout": f"{PATIENCE_S}s",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as session:
        yield session


class Gate:
    """While it is shut, a task that has rows names its executor's process and waits."""

    def __init__(self, folder):
        self.folder = folder

    def shut(self):
        self.folder.mkdir()

    def open(self):
        self.folder.rename(self.folder.with_name(f"opened-{time.monotonic_ns()}"))

    def executors(self):
        return [int(path.name) for path in self.folder.iterdir()]

    def before(self, stream):
        folder = self.folder

        @udf("boolean", useArrow=False)
        def passes(_):
            daemon = Path(f"/proc/{os.getppid()}/stat").read_text()
            with suppress(FileNotFoundError):
                (folder / daemon.rpartition(")")[2].split()[1]).touch()
            while folder.exists():
                time.sleep(0.05)
            return True

        return stream.where(passes("id"))


def test_a_batch_read_gives_each_type_and_takes_filters(db, spark):
    postgres = db.engine == "postgres"
    moment = datetime(1969, 12, 31, 23, 59, 58, 250)
    values = {
        "SMALLINT": -7,
        "BIGINT": -(2**63),
        "FLOAT4": 0.5,
        "FLOAT8": 0.1,
        "DECIMAL(38, 20)": Decimal("-1e-20"),
        "DATE": date(1500, 2, 28),
        "TIME(6)": timedelta(hours=23, microseconds=1),
        "TEXT": "é'\"😀",
        "BYTEA" if postgres else "BLOB": b"\0\xff",
        "BOOL" if postgres else "BIGINT UNSIGNED": postgres or 2**64 - 1,
        "TIMESTAMP" if postgres else "DATETIME(6)": moment,
        "TIMESTAMPTZ" if postgres else "TIMESTAMP(6) NULL": moment.replace(year=2026),
    }
    db.run("SET TIME ZONE 'UTC'" if postgres else "SET time_zone = '+00:00'")
    db.run(f"CREATE TABLE t(k VARCHAR(9) PRIMARY KEY, {', '.join(f'c{i} {kind}' for i, kind in enumerate(values))})")
    db.run(f"INSERT INTO t VALUES ('a'{', %s' * len(values)})", list(values.values()))
    db.run("INSERT INTO t(k) VALUES ('B'), ('c')")
    reader = spark.read.format("rowtap").options(url=db.uri(), table=db.table("t"), **{"chunk.rows": 2})

    nulls = [None] * len(values)
    assert sorted(map(list, reader.load().collect())) == [["B", *nulls], ["a", *values.values()], ["c", *nulls]]

    table = reader.option("pushdown", True).schema("k string, c0 short, c11 timestamp").load()
    chosen = table.where((table.c0 < 0) & (table.c11 == moment.replace(year=2026, tzinfo=timezone.utc)))
    assert [row.k for row in chosen.collect()] == ["a"]
    assert "Filter " not in chosen._jdf.queryExecution().executedPlan().toString()


def test_the_merge_keeps_the_last_word_on_each_value(spark):
    rows = [
        (1, "lost to the truncate", "read", 0, None),
        (None, None, "truncate", 1, None),
        (2, None, "update", 3, ["large"]),
        (2, "kept", "insert", 2, None),
        (2, "kept", "insert", 2, None),
        (3, "deleted", "insert", 4, None),
        (3, None, "delete", 5, None),
        (4, "cleared", "insert", 6, None),
        (4, None, "update", 7, None),
    ]
    literals = ", ".join(str(row).replace("None", "NULL").replace("[", "array(").replace("]", ")") for row in rows)
    changes = spark.sql(f"SELECT * FROM VALUES {literals} AS t(id, large, _op, _order, _unchanged)")
    assert sorted(row[:2] for row in spark_merge.merge(changes, ["id"]).collect()) == [(2, "kept"), (4, None)]


def test_the_merged_table_survives_a_lost_executor_and_a_restart(db, numbers, spark, tmp_path, cleanup):
    if db.engine == "postgres":
        db.run(f"CREATE ROLE etl LOGIN SUPERUSER PASSWORD '{PASSWORD}'")
    else:
        db.run(f"CREATE USER etl IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON *.* TO etl")
    options = {"url": db.uri("etl", PASSWORD), "password": PASSWORD, "table": numbers, "name": "merge"}
    options |= {"changes": True, "chunk.rows": 10, "partitions": 4}
    gate, checkpoint = Gate(tmp_path / "gate"), tmp_path / "checkpoint"

    def start(**keywords):
        stream = spark.readStream.format("rowtap").options(**options).load()
        query = spark_merge.start(gate.before(stream), tmp_path, **keywords)
        cleanup.callback(query.stop)
        return query

    def wait_while_writing(condition, what):
        wait_for(lambda: condition() or query.awaitTermination(0.2) or writers.spur(), what, PATIENCE_S)
        assert query.isActive

    def last(log):
        return max((int(path.name) for path in (checkpoint / log).glob("[0-9]*")), default=-1)

    with Writers(db, write_at_random) as writers:
        gate.shut()
        query = start()
        wait_while_writing(lambda: len(gate.executors()) == 2, "both executors to read chunks")
        victim = gate.executors()[0]
        assert b"CoarseGrainedExecutorBackend" in Path(f"/proc/{victim}/cmdline").read_bytes()
        os.kill(victim, signal.SIGKILL)
        gate.open()
        wait_while_writing(lambda: last("commits") >= 1, "the snapshot and some of the log")

        gate.shut()
        wait_while_writing(gate.executors, "a micro-batch to be under way")
        shown = json.dumps([progress.json for progress in query.recentProgress]) + query._jsq.explainInternal(True)
        query.stop()
        gate.open()
        assert last("offsets") == last("commits") + 1
    db.run("UPDATE t SET note = 'while stopped' WHERE id > 500")
    assert start(available_now=True).awaitTermination(PATIENCE_S)

    merged = sorted(map(tuple, spark_merge.latest_copy(spark, tmp_path).collect()))
    assert merged == db.run("SELECT * FROM t ORDER BY id")

    stored = [path.read_bytes() for path in checkpoint.rglob("*") if path.is_file()]
    offsets = [json.loads(path.read_text().splitlines()[-1]) for path in checkpoint.glob("offsets/[0-9]*")]
    stored += [base64.b64decode(offset["offset"]) for offset in offsets]
    assert len(offsets) >= 4
    assert not [content for content in [*stored, shown.encode()] if PASSWORD.encode() in content]
    if db.engine == "postgres":
        confirmed = db.value("SELECT confirmed_flush_lsn::text FROM pg_replication_slots")
        assert confirmed in [offset["position"] for offset in sorted(offsets, key=lambda one: one["order"])[1:]]
