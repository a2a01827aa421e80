"""Runs the real Debezium, through tests/peers/debezium."""

import json
import subprocess

from . import paths
from .java import QUICK_START, jars
from .waiting import wait_for

FOLDER = paths.root / "tests" / "peers" / "debezium"
TIMEOUT_S = 240


def connector_properties(db, name, number):
    common = {
        "name": name,
        "topic.prefix": name,
        "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
        "database.hostname": "127.0.0.1",
        "database.port": db.server.port,
        "database.user": db.server.superuser,
        "database.password": "",
        "errors.max.retries": 0,
    }
    if db.engine == "postgres":
        return common | {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.dbname": db.name,
            "plugin.name": "pgoutput",
            "slot.name": f"debezium_{number}",
            "publication.name": f"debezium_{number}",
        }
    return common | {
        "connector.class": "io.debezium.connector.mysql.MySqlConnector",
        "database.include.list": db.name,
        "database.server.id": 7000 + number,
        "include.schema.changes": "false",
        "schema.history.internal": "io.debezium.relational.history.MemorySchemaHistory",
    }


def read_records(path):
    """The whole lines of a file of records. Floats are compared by value, and integers stay exact."""
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


class Debezium:
    """One JVM with an engine for each entry of `engines`, which maps a topic prefix to more connector properties."""

    def __init__(self, db, directory, engines, java_options=QUICK_START):
        self.directory = directory
        self.log = directory / "debezium.log"
        for number, (name, more) in enumerate(engines.items()):
            properties = connector_properties(db, name, number) | more
            (directory / name).write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        command = ["java", *java_options, "-Duser.timezone=UTC", "-cp", jars(FOLDER) / "*", FOLDER / "Runner.java"]
        command += engines
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, cwd=directory)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def records(self, name):
        return read_records(self.directory / f"{name}.out")

    def wait_for(self, name, condition, what):
        """Waits until a record of that engine meets the condition."""

        def check():
            assert self.process.poll() is None, f"Debezium ended before {what}:\n{self.log.read_text()[-6000:]}"
            size = path.stat().st_size if path.exists() else 0
            grew, seen[0] = size > seen[0], size
            return grew and any(map(condition, self.records(name)))

        path, seen = self.directory / f"{name}.out", [0]
        wait_for(check, what, TIMEOUT_S)
