"""A PostgreSQL target follows changes to tables, and keeps what the user has added to them."""

import pytest

from harness.replica import Replica

STRICT = {"on_table_error": "fail"}
KEY = """SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass AND contype = 'p'"""


@pytest.fixture
def filled(db, target):
    db.run("CREATE TABLE t(id int PRIMARY KEY, a int NOT NULL, b int, note varchar(9))")
    db.run("INSERT INTO t VALUES (1, 10, 100, 'x'), (2, 20, 200, 'y'), (3, 30, 300, NULL)")
    target.catch_up()
    return target


@pytest.mark.servers("mysql*", "mariadb*")
def test_every_kind_of_step_is_taken_in_place(db, filled):
    filled.options = STRICT
    filled.assert_follows(
        "ALTER TABLE t CHANGE a b int NOT NULL, CHANGE b a bigint unsigned, ADD c decimal(5,2) DEFAULT 1.5 FIRST",
        "UPDATE t SET a = 5 WHERE id = 1; ALTER TABLE t MODIFY a bigint, DROP note, ADD note varchar(3) DEFAULT 'n'",
    )
    filled.assert_follows(
        "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (b), MODIFY id int", "UPDATE t SET id = NULL"
    )
    assert filled.sql(KEY) == [("PRIMARY KEY (b)",)]
    filled.assert_follows("ALTER TABLE t DROP PRIMARY KEY", "UPDATE t SET b = 0", "DELETE FROM t LIMIT 1")
    assert filled.sql(KEY) == []


def test_indexes_views_and_grants_stay(db, filled):
    filled.sql("""CREATE ROLE reader; CREATE ROLE author; GRANT SELECT ON t TO reader, author;
                  CREATE INDEX mine ON t(a);
                  CREATE VIEW everything WITH (security_barrier) AS TABLE t; COMMENT ON VIEW everything IS 'all''s';
                  GRANT SELECT (a) ON everything TO reader; ALTER VIEW everything OWNER TO author;
                  CREATE MATERIALIZED VIEW total AS SELECT sum(a) FROM everything; CREATE INDEX on_total ON total(sum);
                  ALTER DEFAULT PRIVILEGES GRANT INSERT ON TABLES TO reader""")
    objects = """SELECT relkind, relowner::regrole::text, reloptions, obj_description(oid, 'pg_class'),
                        has_table_privilege('reader', oid, 'SELECT'), has_table_privilege('reader', oid, 'INSERT'),
                        has_any_column_privilege('reader', oid, 'SELECT')
                 FROM pg_class WHERE relname IN ('t', 'u', 'mine', 'everything', 'total', 'on_total')
                 ORDER BY 1, relname"""
    before = filled.sql(objects)
    retype = "ALTER TABLE t ALTER a TYPE {}" if db.engine == "postgres" else "ALTER TABLE t MODIFY a {}"
    filled.assert_follows(retype.format("bigint"), "UPDATE t SET a = 1 WHERE id = 1")
    db.run("ALTER TABLE t DROP note; ALTER TABLE t RENAME COLUMN b TO c")
    assert "it stays as rowtap_dropped_4" in filled.catch_up().stderr
    filled.assert_follows(retype.format("decimal(9,0)"))
    filled.assert_follows("ALTER TABLE t RENAME TO u")
    assert filled.sql(objects) == before
    assert filled.sql("TABLE everything ORDER BY id") == [(1, 1, 100, None), (2, 20, 200, None), (3, 30, 300, None)]
    assert filled.sql("TABLE total") == [(51,)]

    db.run(retype.replace(" t ", " u ").format("varchar(9)"))
    assert "the view" in (stderr := filled.catch_up(2).stderr)
    assert "total" in stderr
    filled.sql("DROP MATERIALIZED VIEW total")
    filled.assert_follows()
    db.run("DROP TABLE u; CREATE TABLE other(id int PRIMARY KEY)")
    assert "its table stays, and is empty" in filled.catch_up().stderr
    assert filled.sql("TABLE everything") == []


def test_rows_may_swap_the_values_of_a_unique_index_that_was_added_meanwhile(db, filled):
    running = filled.start()
    for turn in range(2):
        if turn:
            filled.sql("CREATE UNIQUE INDEX ON t(a)")
        db.run(f"UPDATE t SET a = 30 - a, b = {turn} WHERE id < 3")
        running.wait_for(lambda turn=turn: filled.sql("SELECT b FROM t WHERE id = 1") == [(turn,)])
    running.stop()
    filled.assert_matches()
    db.run("UPDATE t SET a = 30")
    assert "t_a_idx" in filled.catch_up(2).stderr


@pytest.mark.parametrize("kind", ["postgresql", "sqlite"])
def test_readers_keep_the_old_rows_until_a_new_copy_is_whole(db, target, rowtap, kind):
    db.run("CREATE TABLE t(id int PRIMARY KEY, v int); INSERT INTO t VALUES " + ",".join(f"({i},0)" for i in range(60)))
    held = target if kind == "postgresql" else Replica(db, rowtap)
    held.catch_up()

    def query(sql):
        if held is target:
            return target.sql(sql.format(target.name("t"), "rowtap.rowtap_copy_1"))
        return held.query(sql.format(f'"{db.table("t")}"', "rowtap_copy_1"))

    def has_begun():
        tables = "pg_class WHERE relname" if held is target else "sqlite_master WHERE name"
        return query(f"SELECT 1 FROM {tables} = 'rowtap_copy_1'") and query("SELECT 1 FROM {1}")

    old = query("SELECT * FROM {0} ORDER BY id")
    retype = "ALTER v TYPE decimal(5,1)" if db.engine == "postgres" else "MODIFY v decimal(5,1)"
    db.run(f"ALTER TABLE t {retype}; UPDATE t SET v = 1 WHERE id = 0")
    slow = {"chunk.rows": 2, "chunk.workers": 1, "snapshot.max_rows_per_second": 1}
    for change in ("ALTER TABLE t ADD w int DEFAULT 4", "DELETE FROM t WHERE id IN (1, 59)"):
        running = held.start(options=slow)
        running.wait_for(has_begun, "the new copy")
        db.run(change)
        running.kill()
        assert query("SELECT * FROM {0} ORDER BY id") == old
    assert held is target or query("PRAGMA user_version") == [(2,)]
    held.catch_up()
    held.assert_matches()
    assert not has_begun()
    assert held is target or query("PRAGMA user_version") == [(1,)]


@pytest.mark.servers("postgres", "mariadb")
@pytest.mark.parametrize("kind", ["postgresql", "sqlite"])
def test_indexes_and_views_follow_a_column_that_is_renamed_during_a_new_copy(db, target, rowtap, kind):
    """The second rename takes the name of a dropped column, which the table that readers see still has."""
    db.run("CREATE TABLE t(id int PRIMARY KEY, gone int, v int)")
    db.run("INSERT INTO t VALUES " + ",".join(f"({i}, 0, {i})" for i in range(600)))
    held = target if kind == "postgresql" else Replica(db, rowtap)
    held.catch_up()
    query, table = (target.sql, "t") if held is target else (held.query, f'"{db.table("t")}"')
    query(f"CREATE INDEX mine ON {table}(v)")
    query(f"CREATE VIEW seen AS SELECT id, v FROM {table}")
    own = "rowtap." if held is target else ""
    in_copy = "in_copy" if held is target else "table_id < 0"

    def copy_has(column):
        return query(f"SELECT 1 FROM {own}rowtap_columns WHERE {in_copy} AND name = '{column}'")

    slow = {"chunk.rows": 2, "chunk.workers": 1, "snapshot.max_rows_per_second": 4}
    running = held.start(options=slow | {"copy_again": db.table("t")})
    running.wait_for(lambda: copy_has("v"), "the new copy")
    changes = {"w": "RENAME COLUMN v TO w", "x": "DROP gone, ADD x int", "gone": "RENAME COLUMN w TO gone"}
    for column, change in changes.items():
        db.run(f"ALTER TABLE t {change}")
        running.wait_for(lambda column=column: copy_has(column), change)
    running.kill()
    held.assert_follows()
    assert query("SELECT * FROM seen ORDER BY 1") == [(i, i) for i in range(600)]
    indexed = "SELECT pg_get_indexdef('mine'::regclass, 1, true)"
    assert query(indexed if held is target else "SELECT name FROM pragma_index_info('mine')") == [("gone",)]


@pytest.mark.servers("postgres")
def test_what_goes_with_a_dropped_table_is_told(db, filled):
    filled.sql("""CREATE INDEX mine ON t(a); GRANT SELECT, UPDATE (b) ON t TO PUBLIC;
                  CREATE TRIGGER calm BEFORE UPDATE ON t
                  FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""")
    db.run("DROP TABLE t; CREATE TABLE other(id int PRIMARY KEY)")
    said = filled.catch_up().stderr
    made = ["CREATE INDEX mine", "CREATE TRIGGER calm", "GRANT SELECT ON public.t TO PUBLIC", "GRANT UPDATE (b) ON"]
    assert [words for words in made if words not in said] == []
    assert said.count("what this made in the target") == len(made)


@pytest.mark.servers("postgres")
def test_a_materialized_view_is_refreshed_with_scans_and_their_joins(db, filled):
    settings = ", ".join(f"current_setting('enable_{plan}') AS {plan}" for plan in ("seqscan", "hashjoin", "mergejoin"))
    filled.sql(f"CREATE MATERIALIZED VIEW plans AS SELECT max(a), {settings} FROM t")
    filled.assert_follows("ALTER TABLE t ALTER a TYPE bigint")
    assert filled.sql("TABLE plans") == [(30, "on", "on", "on")]


@pytest.mark.servers("postgres")
def test_an_error_in_a_trigger_is_blamed_on_it(db, filled):
    define = "CREATE OR REPLACE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {}; RETURN NULL; END';"
    filled.sql(f"""CREATE TABLE log(id int PRIMARY KEY); {define.format("NULL")}
                   CREATE TRIGGER noting AFTER UPDATE ON t FOR EACH ROW EXECUTE FUNCTION note()""")
    db.run("UPDATE t SET a = 0")
    for body, words in [("DELETE FROM absent", '"absent" does not'), ("INSERT INTO public.log VALUES (1)", "log_pkey")]:
        filled.sql(define.format(body))
        said = filled.catch_up(2).stderr
        assert words in said
        assert "public.note()" in said
        assert "the object of yours" in said
    filled.sql("DROP TRIGGER noting ON t")
    filled.assert_follows()


@pytest.mark.servers("mysql*", "mariadb*")
def test_cascades_and_partitions_need_no_new_copy(db, target):
    db.run("""SET sql_mode = ''; CREATE TABLE a(id int PRIMARY KEY);
              CREATE TABLE b(id int PRIMARY KEY, a int, FOREIGN KEY (a) REFERENCES a(id) ON DELETE CASCADE);
              CREATE TABLE c(id int PRIMARY KEY, b int, FOREIGN KEY (b) REFERENCES b(id) ON DELETE SET NULL);
              INSERT INTO a VALUES (1), (2); INSERT INTO b VALUES (1, 1), (2, 2); INSERT INTO c VALUES (1, 1), (2, 2);
              CREATE TABLE p(day date) PARTITION BY RANGE (YEAR(day)) (PARTITION old VALUES LESS THAN (2026),
                  PARTITION now VALUES LESS THAN (2027), PARTITION later VALUES LESS THAN MAXVALUE);
              INSERT INTO p VALUES (NULL), ('2025-12-31'), ('2026-01-01'), ('2026-12-31'), ('2027-01-01')""")
    target.options = STRICT
    target.catch_up()
    target.assert_follows(
        "INSERT INTO b VALUES (3, 1); INSERT INTO c VALUES (3, 3); DELETE FROM a WHERE id = 1",
        "ALTER TABLE p TRUNCATE PARTITION now",
    )
    target.assert_follows("ALTER TABLE p DROP PARTITION old")


@pytest.mark.servers("postgres*")
def test_labels_and_default_partitions_need_no_new_copy(db, target):
    db.run("""CREATE TYPE mood AS ENUM ('sad', 'it''s'); CREATE TABLE t(id int PRIMARY KEY, m mood);
              INSERT INTO t VALUES (1, 'sad'), (2, 'it''s'), (3, NULL);
              CREATE TABLE p(k int) PARTITION BY LIST (k); CREATE TABLE one PARTITION OF p FOR VALUES IN (1);
              CREATE TABLE rest PARTITION OF p DEFAULT; INSERT INTO p VALUES (1), (2), (NULL);
              ALTER TABLE p REPLICA IDENTITY FULL; ALTER TABLE one REPLICA IDENTITY FULL;
              ALTER TABLE rest REPLICA IDENTITY FULL""")
    target.options = STRICT
    target.catch_up()
    target.assert_follows("ALTER TYPE mood RENAME VALUE 'it''s' TO 'o''k'", "DROP TABLE rest")


@pytest.mark.servers("mysql*", "mariadb*")
def test_a_cascade_finds_its_rows_by_text_and_by_a_value_that_the_target_cannot_hold(db, target):
    text = f"varchar(9) COLLATE {'utf8mb4_nopad_bin' if db.server.is_mariadb else 'utf8mb4_0900_bin'}"
    db.run(f"""CREATE TABLE names(name {text} PRIMARY KEY);
              CREATE TABLE t(id int PRIMARY KEY, name {text},
                             FOREIGN KEY (name) REFERENCES names(name) ON DELETE CASCADE ON UPDATE CASCADE);
              INSERT INTO names VALUES ('a'), ('A'), ('it''s'), ('n\\0l');
              INSERT INTO t VALUES (1, 'a'), (2, 'A'), (3, 'it''s'), (4, NULL)""")
    target.options = STRICT | {"tables": db.table("t")}
    target.catch_up()
    db.run("DELETE FROM names WHERE name IN ('a', 'n\\0l'); UPDATE names SET name = 'b' WHERE name = 'it''s'")
    target.catch_up()
    assert sorted(target.sql("SELECT * FROM t")) == [(2, "A"), (3, "b"), (4, None)]


@pytest.mark.servers("mysql*", "mariadb*")
def test_a_default_that_the_target_cannot_hold_is_named(db, filled):
    db.run("ALTER TABLE t ADD odd varchar(9) NOT NULL DEFAULT 'n\\0l'")
    assert "target.raw_columns" in filled.catch_up(1).stderr


def test_verify_says_that_a_table_has_changed_since(db, filled):
    db.run("ALTER TABLE t ADD w int")
    assert '"schema-differs"' in filled.verify(status=None).stdout


@pytest.mark.servers("mysql*", "mariadb*")
def test_a_long_name_is_cut_between_characters(db, target):
    db.run(f"CREATE TABLE x{'é' * 40}(id int PRIMARY KEY)")
    target.catch_up()
    assert target.held.value("SELECT tablename FROM pg_tables WHERE tablename LIKE 'x%'").startswith(f"x{'é' * 26}~")


@pytest.mark.servers("postgres*")
def test_an_idle_capture_notices_that_its_session_has_ended(db, filled):
    running = filled.follow({"stats.interval_ms": 100})
    sessions = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    running.wait_for(lambda: filled.held.run(f"SELECT 1 {sessions} AND query = 'SELECT'"), "a ping")
    filled.held.run(f"SELECT pg_terminate_backend(pid) {sessions} AND query = 'SELECT'")
    db.run("INSERT INTO t VALUES (4, 40, 400, 'z')")
    running.wait_for(lambda: filled.sql("SELECT count(*) FROM t") == [(4,)], "the new row")
    running.stop()
    filled.assert_matches()
