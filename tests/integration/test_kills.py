"""The promise, on real servers: under concurrent writers, SIGKILL at any point loses nothing and repeats nothing."""

import random
import re
import uuid
from collections import Counter

import pytest

from harness import Oracle, sample_data, wait_for
from harness.kills import SNAPSHOT, STREAMING, TRANSACTION, kill_in_every_phase
from harness.writers import Writers, try_transaction

# Each kill costs a process start, so a loaded machine stretches these far more than other tests.
pytestmark = pytest.mark.timeout(900)

KILLS_PER_PHASE = 17
ROWS_PER_TABLE = 600
OTHER_MODES = ("case-insensitive", "binary")


def word(chance):
    """Byte order, case folding, glibc and ICU each sort these differently."""
    return "".join(chance.choices("aAbBzZéÉäß_- .09😀", k=chance.randint(3, 9)))


def mixed_case_uuid(chance):
    return "".join(chance.choice([digit, digit.upper()]) for digit in str(uuid.UUID(int=chance.getrandbits(128))))


def email(chance):
    return "".join(chance.choices("aAbBzZé_-.+09", k=chance.randint(2, 8))) + chance.choice(["@a.test", "@B.test"])


def number(chance):
    return chance.randrange(ROWS_PER_TABLE * 3)


def key_types(db):
    """For each table: the type of its key, and how to make up a key."""
    if db.engine == "mysql":
        general = "CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci"
        return {
            "uuids": (f"CHAR(36) {general}", mixed_case_uuid),
            "emails": (f"VARCHAR(40) {general}", email),
            "words": ("VARCHAR(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci", word),
            "numbers": ("INT", number),
        }
    locales = {"libc": db.server.libc_locale(), "icu": "en"}
    if db.server.name == "postgres-14":  # conda-forge builds it without ICU
        del locales["icu"]
    types = {"numbers": ("INT", number), "c_words": ('TEXT COLLATE "C"', word)}
    for provider, locale in locales.items():
        db.run(f"CREATE COLLATION {provider} (provider = {provider}, locale = '{locale}')")
        assert db.value(f"SELECT 'a' < 'B' COLLATE {provider}")
        types[f"{provider}_words"] = (f"TEXT COLLATE {provider}", word)
    return types


class Workload:
    """Tables with awkward keys, and random changes to them. A long `body` is one that PostgreSQL's log leaves out."""

    def __init__(self, db):
        self.db = db
        self.types = key_types(db)
        self.insert = "INSERT IGNORE INTO {} VALUES {}"
        if db.engine == "postgres":
            self.insert = "INSERT INTO {} VALUES {} ON CONFLICT DO NOTHING"
        self.keys = {table: self.create(table) for table in self.types}

    def create(self, table):
        key_type, make_key = self.types[table]
        self.db.run(f"CREATE TABLE {table}(k {key_type} PRIMARY KEY, version INT, mark TEXT, body TEXT)")
        if self.db.engine == "postgres":
            self.db.run(f"ALTER TABLE {table} ALTER body SET STORAGE EXTERNAL")
        chance = random.Random(table)
        keys = [make_key(chance) for _ in range(ROWS_PER_TABLE)]
        self.add_rows(self.db, table, keys, chance)
        return keys

    def add_rows(self, connection, table, keys, chance):
        values = [value for key in keys for value in (key, word(chance) * (800 if chance.random() < 0.03 else 1))]
        connection.run(self.insert.format(table, ", ".join(["(%s, 0, NULL, %s)"] * len(keys))), values)

    def write(self, connection, chance):
        table = chance.choice(list(self.types))
        if chance.random() < 0.01:
            connection.run(f"UPDATE {table} SET version = version + 1 WHERE k >= %s", [chance.choice(self.keys[table])])
        for _ in range(chance.randint(1, 4)):
            self.change_a_row(connection, chance.choice(list(self.types)), chance)

    def change_a_row(self, connection, table, chance):
        """The list of keys is only a guess at what is there: a statement that finds no row does no harm."""
        keys, index = self.keys[table], chance.randrange(ROWS_PER_TABLE)
        old, new = keys[index], self.types[table][1](chance)
        action = chance.choice(["update", "update", "replace", "move", "change case"])
        if action == "update":
            connection.run(f"UPDATE {table} SET version = version + 1 WHERE k = %s", [old])
            return
        if action == "change case" and isinstance(old, str):
            new = old.swapcase()[:36].replace("SS", "ß")
        if action == "replace":
            connection.run(f"DELETE FROM {table} WHERE k = %s", [old])
            self.add_rows(connection, table, [new], chance)
        else:
            connection.run(f"UPDATE {table} SET k = %s WHERE k = %s", [new, old])
        keys[index] = new

    def write_big(self, mark):
        def write(connection):
            for table in self.types:
                connection.run(f"UPDATE {table} SET mark = %s", [mark])

        wait_for(lambda: try_transaction(self.db, write), "a big transaction to commit")


def finish(captures, kills_per_phase):
    """Checks every capture against the source, and that the test was as hard as it claims. Gives the last oracle."""
    oracles = [capture.finish() for capture in captures]
    kills = sum((capture.kills for capture in captures), Counter())
    print(f"{kills.total()} kills: {dict(kills)}")
    assert min(kills[SNAPSHOT], kills[TRANSACTION], kills[STREAMING]) >= kills_per_phase
    assert all(oracles[-1].events_of(op) for op in ("read", "insert", "update", "delete"))
    assert any("old_key" in event for event in oracles[-1].events)
    return oracles[-1]


def kill_under_writers(db, rowtap, kills_per_phase, options):
    workload = Workload(db)
    with Writers(db, workload.write) as writers:
        row_count = ROWS_PER_TABLE * len(workload.types)
        captures = kill_in_every_phase(rowtap, writers, kills_per_phase, row_count, workload.write_big, options)
    assert len(finish(captures, kills_per_phase).tables) == len(workload.types)


@pytest.mark.parametrize(
    "compare",
    ["default", *(pytest.param(mode, marks=pytest.mark.servers("postgres*")) for mode in OTHER_MODES)],
)
def test_over_fifty_kills_under_writers_lose_and_repeat_nothing(db, rowtap, compare):
    kill_under_writers(db, rowtap, KILLS_PER_PHASE, {"chunk.compare": compare})


@pytest.mark.parametrize(
    "compare",
    [
        pytest.param("default", marks=pytest.mark.smoke),
        *(pytest.param(mode, marks=pytest.mark.servers("mysql*", "mariadb")) for mode in OTHER_MODES),
    ],
)
def test_a_dozen_kills_under_writers_lose_and_repeat_nothing(db, rowtap, compare):
    kill_under_writers(db, rowtap, 4, {"chunk.compare": compare})


def write_to_sakila(connection, chance):
    film, payment, month = chance.randint(1, 1000), chance.randint(1, 16049), chance.randint(1, 6)
    keyless = f"payment_p2007_0{month}"
    statements = [
        f"""UPDATE film SET rating = 'NC-17', rental_rate = {chance.randint(1, 999)} / 100.0, last_update = now(),
            special_features = special_features[2:] || '{{"A, \\"quoted\\" one"}}' WHERE film_id = {film}""",
        f"UPDATE rental SET return_date = now() WHERE rental_id = {chance.randint(1, 16049)}",
        f"UPDATE film_actor SET actor_id = {chance.randint(1, 200)} WHERE film_id = {film} AND actor_id % 3 = 0",
        f"UPDATE ONLY payment SET payment_id = nextval('payment_payment_id_seq') WHERE payment_id = {payment}",
        f"DELETE FROM ONLY payment WHERE payment_id = {payment}",
        f"INSERT INTO actor(first_name, last_name) VALUES ('Stand-in', '{film}')",
        f"INSERT INTO {keyless} SELECT 1, 1, 1, 1, {film % 5}, '2007-0{month}-15' FROM generate_series(1, 2)",
        f"UPDATE {keyless} SET amount = amount + 1 WHERE ctid = (SELECT max(ctid) FROM {keyless})",
        f"DELETE FROM {keyless} WHERE ctid = (SELECT min(ctid) FROM {keyless})",
    ]
    for statement in chance.sample(statements, 3):
        connection.run(statement)


@pytest.mark.servers("postgres*")
def test_sakila_is_refused_then_fixed_then_copied_exactly_under_writers_and_kills(db, rowtap):
    db.load(sample_data("sakila-postgres.sql.gz"))
    refusal = rowtap.run("capture", db.uri(), "-t", "public.*", "--until", "caught-up", status=2)
    findings = rowtap.run("check", db.uri(), "-t", "public.*", status=2)
    alter = re.compile(r"ALTER TABLE \S+ REPLICA IDENTITY FULL")
    fixes = set(alter.findall(findings.stdout + findings.stderr))
    assert len(fixes) == 6, findings
    assert alter.search(refusal.stderr)[0] in fixes
    assert refusal.stdout == ""
    assert db.run("SELECT pubname FROM pg_publication UNION SELECT slot_name FROM pg_replication_slots") == []
    db.run(";".join(fixes))

    def write_big(mark):
        update = "UPDATE film SET description = %s"
        wait_for(lambda: try_transaction(db, lambda session: session.run(update, [mark])), "a big transaction")

    with Writers(db, write_to_sakila) as writers:
        captures = kill_in_every_phase(rowtap, writers, KILLS_PER_PHASE, 46_273, write_big)
    assert len(finish(captures, KILLS_PER_PHASE).tables) == 21


@pytest.mark.smoke
@pytest.mark.servers("mysql*", "mariadb")
def test_chinook_is_captured_exactly_from_the_snapshot_and_from_the_log(db, rowtap):
    script = sample_data("chinook-mysql.sql.gz").partition("USE `Chinook`;")[2]
    first_insert = script.index("INSERT INTO")
    db.load(script[:first_insert].rpartition(";")[0])
    capture = ["capture", db.uri(), "-t", db.table("*"), "--until", "caught-up"]
    before = rowtap.run(*capture, "--state", "state").events
    db.load(script[first_insert:].rpartition(";")[0])

    streamed = Oracle(before + rowtap.run(*capture, "--state", "state").events)
    copied = Oracle(rowtap.run(*capture, options={"chunk.rows": 500}).events)
    for oracle, op in ((streamed, "insert"), (copied, "read")):
        oracle.assert_matches(db)
        assert (len(oracle.tables), len(oracle.events_of(op))) == (11, 15_607)
