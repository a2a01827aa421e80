"""Makes the samples of what is stored in the middle of a migration. They are the same for each engine, so PostgreSQL
stands for both.

  notes.blob, latest.blob  offsets with every kind of note
  departed.blob            one with a table that has left the patterns, and has a rule
  stores.tar.gz            a whole chain store with set changes, and each target as it stood part of the way through it
  facts.json               the server's rows at the end
"""

import json
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from offsets import shown

from harness import BEFORE_READ, Command, Host, catalog
from harness.chain import Store
from harness.kafka import Broker

ACCEPT = "delete-where,update-where,rename"
MASK_KEY = "the key of a sample, which hides nothing"
KAFKA_PREFIX = "sample"

NOTED_TABLES = """
    CREATE TABLE a_hashed(mail text COLLATE "C" PRIMARY KEY);
    INSERT INTO a_hashed SELECT n || '@example.org' FROM generate_series(1, 5) n;
    CREATE TABLE events(day int PRIMARY KEY) PARTITION BY RANGE (day);
    CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (0) TO (10);
    CREATE TABLE people(id int PRIMARY KEY, secret text);
    CREATE TABLE prices(id int PRIMARY KEY, cents int)"""
NOTED_CHANGES = (
    "CREATE TABLE later(day int PRIMARY KEY); INSERT INTO later VALUES (11)",
    "ALTER TABLE events ATTACH PARTITION later FOR VALUES FROM (10) TO (20)",
    "ALTER TABLE people RENAME secret TO hidden; INSERT INTO people VALUES (1, 'x')",
    "ALTER TABLE prices ALTER cents TYPE numeric USING cents / 100.0; INSERT INTO prices VALUES (1, 1.5)",
    "CREATE TABLE keyless(v int)",
)

STORED_TABLES = """
    CREATE TABLE events(day int PRIMARY KEY, what text) PARTITION BY RANGE (day);
    CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (0) TO (10);
    CREATE TABLE events_2 PARTITION OF events FOR VALUES FROM (10) TO (20);
    INSERT INTO events VALUES (1, 'old'), (2, 'older'), (11, 'new');
    CREATE TABLE people(id int PRIMARY KEY, name text);
    INSERT INTO people VALUES (1, 'Ada'), (2, 'Émilie');
    CREATE TABLE prices(id int PRIMARY KEY, amount int);
    INSERT INTO prices SELECT n, n FROM generate_series(1, 20) n"""
SET_CHANGES = ("DROP TABLE events_1", "ALTER TABLE people RENAME TO members", "INSERT INTO members VALUES (3, 'Grace')")
REWRITE = "ALTER TABLE prices ALTER amount TYPE bigint USING amount * 100"


def has_every_note(offset):
    tables = {table["table"]: table for table in offset["chw"]}
    return tables["public.prices"]["phase"] == "stale" and "scope" in tables["public.events"] and len(tables) == 5


def make_blobs(db, folder, scratch):
    (scratch / "key").write_text(MASK_KEY)
    db.run(NOTED_TABLES)
    options = {
        "accept": ACCEPT,
        "tables.rescan_ms": 100,
        "columns.exclude": "public.people: secret",
        "columns.mask": "public.a_hashed: mail=hash",
        "columns.mask_key_file": scratch / "key",
    }
    with Host(db, options=options) as host:
        host.run_until_caught_up()
        host.close()
        host.paused = {BEFORE_READ}
        host.start({"copy_again": "public.a_hashed"})
        host.run_until_held(BEFORE_READ)
        host.set("snapshot.paused", "true")
        host.release()
        host.run_until_event("read", count=7, table="a_hashed")
        for change in NOTED_CHANGES:
            db.run(change)
        host.run_until(lambda: has_every_note(shown(host.offset)), "the notes")
        (folder / "notes.blob").write_bytes(host.offset)
    with Host(db, "people", options={"name": "latest", "start": "latest"}) as host:
        host.run_until_caught_up()
        (folder / "latest.blob").write_bytes(host.offset)


def make_departed_blob(db, folder):
    db.run("CREATE TABLE people(id int PRIMARY KEY, secret text); CREATE TABLE other(id int PRIMARY KEY)")
    with Host(db, options={"columns.exclude": "public.people: secret"}) as host:
        host.run_until_caught_up()
        db.run("CREATE SCHEMA away; ALTER TABLE people SET SCHEMA away")
        host.run_until_event("drop")
        (folder / "departed.blob").write_bytes(host.offset)


class Readers:
    """One capture of the chain store into each target."""

    def __init__(self, store, held, broker):
        self.store, self.held, self.broker = store, held, broker
        self.directory = store.rowtap.directory
        self.targets = ("files:files", "sqlite:replica.db", held.uri(), broker.uri)

    def options_of(self, to):
        return {"topics.prefix": KAFKA_PREFIX, "on_table_error": "copy-again"} if to == self.broker.uri else {}

    def start(self, to, *words, **options):
        return self.store.start_reader("--to", to, *words, **self.options_of(to), **options)

    def catch_up(self):
        for to in self.targets:
            self.start(to, "--until", "caught-up").wait()

    def stop_in_the_new_copy(self):
        for to in self.targets:
            reader = self.start(to, chunk__rows=1, snapshot__max_rows_per_second=1)
            reader.wait_for(lambda to=to: self.is_copying(to), "a part of the new copy")
            reader.stop()
            assert self.is_copying(to)

    def is_copying(self, to):
        (offset,) = self.store.rowtap.run("offset", "show", "--to", to, options=self.options_of(to)).events
        return any(table["table"] == "public.prices" and table["ranges"] for table in offset["chw"])

    def dump(self):
        words = [self.held.server.program("pg_dump"), "--no-owner", "--file", "target.sql", self.held.uri()]
        subprocess.run(words, cwd=self.directory, check=True)
        topics = {
            topic: [[record.key and record.key.hex(), record.value and record.value.hex()] for record in records]
            for topic, records in self.broker.read(KAFKA_PREFIX).items()
        }
        (self.directory / "topics.json").write_text(json.dumps(topics))
        with closing(sqlite3.connect(self.directory / "replica.db")) as replica:
            assert replica.execute("PRAGMA user_version").fetchone() == (2,)


def make_stores(db, folder, readers, without_owner):
    store = readers.store
    store.write("p1", STORED_TABLES, accept=ACCEPT)
    readers.catch_up()
    for change in SET_CHANGES:
        store.write("p1", change, accept=ACCEPT)
    store.write("p2", REWRITE, accept=ACCEPT)
    readers.stop_in_the_new_copy()
    readers.dump()
    store.write("p2", "UPDATE prices SET amount = 7 WHERE id = 1", accept=ACCEPT)
    with tarfile.open(folder / "stores.tar.gz", "w:gz") as archive:
        for part in ("chain", "files", "replica.db", "target.sql", "topics.json"):
            archive.add(readers.directory / part, part, filter=without_owner)
    return {table: db.rows(table) for table in ("events", "members", "prices")}


def make(folder, without_owner):
    folder.mkdir(parents=True)
    with (
        catalog.new_server("postgres") as server,
        Broker() as broker,
        tempfile.TemporaryDirectory(prefix="rowtap-sample-") as name,
        Command(Path(name)) as rowtap,
    ):
        make_blobs(server.new_database("notes"), folder, Path(name))
        make_departed_blob(server.new_database("departed"), folder)
        db = server.new_database("shop")
        readers = Readers(Store(rowtap, db, "chain"), server.new_database("copies"), broker)
        rows = make_stores(db, folder, readers, without_owner)
    (folder / "facts.json").write_text(json.dumps({"rows": rows}, ensure_ascii=False) + "\n")
