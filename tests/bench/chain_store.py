"""Clients that write a chain store, and one that reads it."""

import shutil
import subprocess
from contextlib import contextmanager

from clients import FORMS, FROM_SLOT, bare_snapshot, fresh_slot
from model import Client

from harness import paths

SNAPSHOT = ["temporary=true", "until=snapshot-done"]


def write_command(data, syncing, store, options):
    db = data.db
    source = [f"source={db.uri()}", f"tables={db.table(data.tables[0])}"]
    return [paths.program("bench-chain"), syncing, data.folder / store, db.engine, *source, *options]


@contextmanager
def without(data, store):
    shutil.rmtree(data.folder / store, ignore_errors=True)
    yield


def writer(data, name, label, syncing, options, **keywords):
    command = write_command(data, syncing, "written", options)
    return Client(name, f"rowtap, {label}", command, around=lambda: without(data, "written"), **keywords)


def reader(data, options):
    """Of a store that was never compacted."""
    with without(data, "read"):
        subprocess.run(write_command(data, "steadily", "read", SNAPSHOT), stdout=subprocess.DEVNULL, check=True)
    source = [f"source=chain:{data.folder / 'read'}", f"tables={data.db.table(data.tables[0])}", "until=snapshot-done"]
    command = [paths.program("bench-capture"), "chain", "values", *source, *options]
    return Client("chain-read", f"rowtap from the store, {FORMS['values']}", command)


def snapshot(data, options):
    written = writer(data, "chain-write", "into a store", "steadily", SNAPSHOT + options)
    return [*bare_snapshot(data), written, reader(data, options)]


def coalescing(data, options):
    """Nothing can be coalesced in batches of one event."""
    start, end = data.log
    place = FROM_SLOT if data.db.engine == "postgres" else [f"start=position={start}"]

    def client(name, size, **keywords):
        settings = [*place, f"until=position={end}", f"batch.max_events={size}", *options]
        return writer(data, name, f"batches of {size}", "each", settings, reset=fresh_slot(data), **keywords)

    return [client("single", 1, is_yardstick=True), client("coalesced", 100)]
