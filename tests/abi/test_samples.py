"""What every release stored can still be used. The truth is the SQL in make_samples.py, and what the server said."""

import base64
import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from offsets import rewritten, shown

from harness import Oracle, parse_events

SAMPLES = Path(__file__).parent / "samples"
COLUMNS = {
    "postgres": {
        "kinds": "id int8!, flag bool, small int2, medium int4, single float4, wide float8, price numeric(10,2), "
        "born date, alarm time(0,3), local timestamp(0,3), zoned timestamptz(0,3), data bytea, note text",
        "people": "name varchar(20,0)!, born date!, city text",
        "visits": "person int4!",
    },
    "mysql": {
        "kinds": "id bigint unsigned!, size enum, small smallint, single float, wide double, price decimal(10,2), "
        "born date, alarm time(0,3), local datetime(0,3), zoned timestamp(0,3), data blob, note text",
        "people": "name varchar(20,0)!, born date!, city text",
        "visits": "person int!",
    },
}
KEYS = {"kinds": ["id"], "people": ["name", "born"], "visits": None}


def declared(column):
    modifiers = (column.get("precision", 0), column.get("scale", 0))
    text = f"{column['name']} {column['type']}" + ("({},{})".format(*modifiers) if any(modifiers) else "")
    return text if column["nullable"] else f"{text}!"


def in_order(rows):
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


def as_in_replica(name, value):
    if name == "data" and value is not None:
        return base64.b64decode(value)
    return str(value) if isinstance(value, int) and value >= 2**63 else value


class Sample:
    def __init__(self, folder, rowtap):
        self.folder, self.engine, self.rowtap = folder, folder.name, rowtap
        self.facts = json.loads((folder / "facts.json").read_text())
        self.space = self.facts["space"]
        with tarfile.open(folder / "stores.tar.gz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(rowtap.directory)

    def blob(self, name):
        """Shows it, after checking what is the same in both."""
        offset = shown((self.folder / f"{name}.blob").read_bytes())
        assert (offset["driver"], offset["identity"]) == (self.engine, self.facts["identity"])
        assert (offset["key_order"], offset["selection"]) == ("default", "filter *.visits: person > 0;")
        self.assert_first_schemas(offset)
        return offset

    def assert_first_schemas(self, offset):
        schemas = {each["table"]: (", ".join(map(declared, each["columns"])), each.get("key")) for each in offset["ts"]}
        assert schemas == {f"{self.space}.{name}": (COLUMNS[self.engine][name], KEYS[name]) for name in KEYS}

    def read_chain(self, *words, options=None):
        words = ["capture", "chain:chain", "-t", f"{self.space}.*", "--until", "caught-up", *words]
        return self.rowtap.run(*words, options=options).events

    def assert_rows(self, events, period):
        oracle = Oracle(events)
        for table, rows in self.facts["rows"][period].items():
            assert rows
            assert in_order(oracle.rows(table)) == in_order(rows)

    def assert_replica(self, period):
        with closing(sqlite3.connect(self.rowtap.directory / "replica.db")) as replica:
            for table, rows in self.facts["rows"][period].items():
                cursor = replica.execute(f'SELECT * FROM "{self.space}.{table}"')
                assert [column[0] for column in cursor.description] == list(rows[0])
                wanted = [tuple(as_in_replica(*cell) for cell in row.items()) for row in rows]
                assert sorted(cursor, key=repr) == sorted(wanted, key=repr)


@pytest.fixture(
    params=[path for engine in COLUMNS for path in sorted(SAMPLES.glob(f"*/{engine}"))],
    ids=lambda path: f"{path.parent.name}-{path.name}",
)
def sample(request, rowtap):
    return Sample(request.param, rowtap)


def test_each_release_has_its_samples():
    assert {path.name for path in SAMPLES.glob("1.0.0/*")} == set(COLUMNS)
    assert {path.name for path in SAMPLES.glob("1.1.0/*")} == {*COLUMNS, "migration"}


def test_a_blob_from_mid_snapshot(sample):
    offset = sample.blob("mid-snapshot")
    before, after, _ = sample.facts["log"]
    assert before <= offset["bop"]["point"][1:] <= after
    assert "transaction" not in offset["bop"]
    kinds, people, visits = offset["chw"]
    assert [(each["phase"], each["ranges"]) for each in (kinds, visits)] == [("streaming", []), ("copying", [])]
    assert people["phase"] == "copying"
    # Both orders leave Émilie out: C puts her last, and general_ci third.
    grace, emilie = ["Grace", "1906-12-09"], ["Émilie", "1706-12-17"]
    cuts = [(each["from"], each.get("from_after", False), each["to"]) for each in people["ranges"]]
    if sample.engine == "mysql":
        assert cuts == [(None, False, emilie)]
    elif "xid" not in sample.facts:
        assert cuts == [(None, False, emilie), (emilie, True, None)]
    else:  # release 1.0.0 delivered the second chunk ahead of the log, and kept its watermark
        assert cuts == [(None, False, grace), (grace, False, emilie), (emilie, True, None)]
        second = people["ranges"][1]
        assert (second["watermark"]["xmax"], second["watermark"]["running"]) == (sample.facts["xid"] + 1, [])
        assert offset["bop"]["point"] < second["watermark"]["high"] <= [0, *after]


def test_a_blob_from_inside_a_streamed_transaction(sample):
    offset = sample.blob("streaming")
    first, before, after = sample.facts["log"]
    place = offset["bop"]
    assert first <= place["point"][1:] < after
    assert place["ordinal"] == 1
    if sample.engine == "postgres":
        assert before[1] < int(place["transaction"].removeprefix("0/"), 16) < after[1]
    else:
        assert place["transaction"] == sample.facts["last_gtid"]
        assert place["position"] == "binlog.{:06}:{}".format(*before)
    assert [(each["phase"], each["ranges"]) for each in offset["chw"]] == [("streaming", [])] * 3


def test_a_state_directory_resumes_its_file(sample, rowtap):
    assert (rowtap.directory / "state/journal").stat().st_size > 0
    sample.assert_first_schemas(rowtap.run("offset", "show", "--state", "state").events[0])
    file = rowtap.directory / "events.jsonl"
    sample.assert_rows(parse_events(file.read_bytes()), "p1")
    sample.read_chain("--to", "events.jsonl", "--state", "state")
    sample.assert_rows(parse_events(file.read_bytes()), "p2")


def test_a_replica_is_verified_and_resumed(sample, rowtap):
    sample.assert_replica("p1")
    sample.assert_first_schemas(rowtap.run("offset", "show", "--to", "sqlite:replica.db").events[0])
    sample.read_chain("--to", "sqlite:replica.db")
    sample.assert_replica("p2")
    assert rowtap.run("verify", "chain:chain", "-t", f"{sample.space}.*", "--to", "sqlite:replica.db").events == []


def test_a_chain_store_gives_its_snapshot_its_latest_rows_and_its_whole_log(sample, rowtap):
    snapshots = [each for each in rowtap.run("chain", "list", "chain").events if each["branch"] == "snapshot"]
    assert {each["period"] for each in snapshots} == {"p1"}
    assert sum(each["rows"] for each in snapshots) == sum(map(len, sample.facts["rows"]["p1"].values()))
    assert len({each["group"] for each in snapshots if "group" in each}) == len(sample.facts["rows"]["p1"]["people"])
    sample.assert_rows(sample.read_chain(options={"chain.as_of": "p1"}), "p1")
    sample.assert_rows(sample.read_chain(), "p2")
    sample.assert_rows(sample.read_chain(options={"start": "earliest"}), "p2")


def test_a_chain_store_keeps_its_writers_offset_and_can_be_kept_up(sample, rowtap):
    offset = rowtap.run("offset", "show", "--to", "chain:chain").events[0]
    assert (offset["driver"], offset["identity"]) == (sample.engine, sample.facts["identity"])
    assert offset["bop"]["point"][1:] > sample.facts["log"][-1]
    rowtap.run("chain", "compact", "chain")
    rowtap.run("chain", "expire", "chain", "--before", "p2")
    sample.assert_rows(sample.read_chain(), "p2")


@pytest.mark.parametrize("folder", sorted(SAMPLES.glob("*/migration")), ids=lambda folder: folder.parent.name)
def test_a_blob_keeps_its_notes(folder):
    """Former names, sealed ranges and the note that a table was never copied do not show, but are written back."""
    notes, latest = (folder / "notes.blob").read_bytes(), (folder / "latest.blob").read_bytes()
    assert (rewritten(notes), rewritten(latest)) == (notes, latest)
    tables = {table["table"].removeprefix("public."): table for table in shown(notes)["chw"]}
    assert {name: table["phase"] for name, table in tables.items()} == {
        "a_hashed": "partial",
        "events": "copying",
        "keyless": "deferred",
        "people": "streaming",
        "prices": "stale",
    }
    assert tables["events"]["scope"] == {"any": [{"columns": ["day"], "from": [10], "to": [20]}]}
    assert "had the type of a column changed" in tables["prices"]["reason"]
    assert "no replica identity" in tables["keyless"]["reason"]
    departed = (folder / "departed.blob").read_bytes()
    assert rewritten(departed) == departed
    assert b"secret".hex().encode() in departed
    assert [table["table"] for table in shown(departed)["chw"]] == ["public.other"]
