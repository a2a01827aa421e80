"""Debezium's embedded engine as a client, through tests/peers/debezium/Bench.java."""

import hashlib
import json
import shutil
import subprocess

from clients import SLOT, fresh_slot
from datasets import PUBLICATION
from model import BenchError, Client

from harness import debezium, java, paths
from harness.server import cached_folder

# Kafka Connect's own heap limits, and the collector that is made for throughput.
JAVA_OPTIONS = ["-Xms256M", "-Xmx2G", "-XX:+UseParallelGC"]
QUIET = ["-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-Djava.util.logging.config.file=/dev/null"]

TUNING = {
    "max.queue.size": 32768,
    "poll.interval.ms": 10,
    "snapshot.max.threads": 2,
    "record.processing.threads": "AVAILABLE_CORES",
    "statistics.metrics.enabled": "false",
    "extended.headers.enabled": "false",
    "converter.schemas.enable": "false",
}
MAX_BATCH_SIZE = 8192


def class_path():
    """Bench.java is compiled beforehand, so that the compiler's memory is not counted."""
    if not shutil.which("mvn") or not shutil.which("javac"):
        raise BenchError("Debezium needs Maven and a JDK, version 17 or later; --without debezium leaves it out")
    source, jars = debezium.FOLDER / "Bench.java", java.jars(debezium.FOLDER) / "*"
    classes = cached_folder(
        paths.build / "test-cache" / f"bench-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}",
        lambda folder: subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", folder, source], check=True),
    )
    return f"{classes}:{jars}"


class ClassPath:
    """A word of the command that is worked out when it is used, so that a run without Debezium needs no Java."""

    def __str__(self):
        return class_path()


def clients(data, properties, java_options=()):
    """One, or none on MariaDB. Of a small table it takes small batches, since the clocks start between two."""
    if data.db.server.is_mariadb:
        return []
    properties = debezium.connector_properties(data.db, "bench", 0) | TUNING | properties
    properties["max.batch.size"] = max(1, min(MAX_BATCH_SIZE, data.rows // 10))
    if data.db.engine == "postgres":
        properties |= {"slot.name": SLOT, "publication.name": PUBLICATION, "publication.autocreate.mode": "disabled"}
    else:
        properties["schema.history.internal.store.only.captured.databases.ddl"] = "true"
    command = ["java", *JAVA_OPTIONS, *QUIET, "-Duser.timezone=UTC", *java_options, "-cp", ClassPath(), "Bench"]
    command += [data.rows, *(f"{key}={value}" for key, value in properties.items())]
    return [Client("debezium", "Debezium engine", command, runs=1, reset=fresh_slot(data))]


def snapshot(data):
    return clients(data, {"snapshot.mode": "initial_only"})


def backlog(data):
    """As rowtap does, it comes back to its slot on PostgreSQL, and with its offset on MySQL."""
    if data.db.engine == "postgres":
        return clients(data, {"snapshot.mode": "no_data"})
    file, position = data.log[0].split(":")
    offset = json.dumps({"file": file, "pos": int(position)})
    properties = {"snapshot.mode": "recovery", "gtid.ignore.on.recovery": "true", "offset.storage": "Bench$Resuming"}
    return clients(data, properties, [f"-Doffset={offset}"])
