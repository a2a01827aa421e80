"""--format debezium. Its records are compared with the real Debezium's in test_debezium_peer.py."""

import json

import pytest


@pytest.mark.servers("postgres", "mariadb", "mysql-8.4-nogtid")
def test_standard_output_has_one_envelope_a_line_in_the_order_of_its_sequence(db, rowtap):
    db.run("CREATE TABLE t(id INT PRIMARY KEY, v DECIMAL(4, 2)); INSERT INTO t VALUES (1, 12.34)")
    words = ["capture", db.uri(), "-t", db.table("t"), "--format", "debezium", "--state", "s", "--until", "caught-up"]
    lines = rowtap.run(*words).stdout
    db.run("BEGIN; INSERT INTO t VALUES (2, 0); UPDATE t SET v = -1 WHERE id = 2; DELETE FROM t WHERE id = 1; COMMIT")
    lines += rowtap.run(*words).stdout

    payloads = [json.loads(line)["payload"] for line in lines.splitlines()]
    assert [(each["op"], each["after"]) for each in payloads] == [
        ("r", {"id": 1, "v": "BNI="}),
        ("c", {"id": 2, "v": "AA=="}),
        ("u", {"id": 2, "v": "nA=="}),
        ("d", None),
    ]
    sources = [each["source"] for each in payloads]
    assert {(source["db"], source["table"]) for source in sources} == {(db.name, "t")}
    sequences = [tuple(map(int, json.loads(source["sequence"]))) for source in sources]
    assert sequences == sorted(set(sequences))
    if db.engine == "mysql":
        assert sources[-1]["file"] == db.run("SHOW BINARY LOGS")[-1][0]
        assert sources[-1]["gtid"] == (db.value("SELECT @@gtid_binlog_pos") if db.server.name == "mariadb" else None)


@pytest.mark.servers("postgres")
def test_a_value_that_does_not_fit_stops_the_capture_and_is_not_lost(db, rowtap, tmp_path):
    db.run("CREATE TABLE t(id INT PRIMARY KEY, v NUMERIC); INSERT INTO t VALUES (1, 1), (2, 'NaN')")
    words = ["capture", db.uri(), "-t", "public.t", "--format", "debezium", "--to", "out", "--state", "s"]
    words += ["--until", "caught-up", "-o", "debezium.schemas=false"]
    assert "debezium.decimals=string" in rowtap.run(*words, status=1).stderr
    rowtap.run(*words, options={"debezium.decimals": "string"})
    assert [json.loads(line)["after"]["v"] for line in (tmp_path / "out").read_text().splitlines()] == ["1", "NAN"]
