"""Spark's part, played by plain Python: the calls that it makes on the source, in its order."""

import json
import pickle

from rowtap.spark import RowtapDataSource


def data_source(db, table="t", **options):
    given = {key.replace("__", "."): str(value) for key, value in options.items() if value is not None}
    return RowtapDataSource({"url": db.uri(), "table": db.table(table)} | given)


def run_tasks(reader, partitions):
    """Each task gets its own copy of the reader and the partition, as on an executor."""
    copies = [pickle.loads(pickle.dumps((reader, partition))) for partition in partitions]
    return [row for task, partition in copies for rows in task.read(partition) for row in rows.to_pylist()]


def read_table(db, table="t", filters=(), schema=None, **options):
    """The rows, and the filters that are left to Spark."""
    source = data_source(db, table, **options)
    reader = source.reader(schema or source.schema())
    left = list(reader.pushFilters(list(filters)))
    return run_tasks(reader, reader.partitions()), left


class Query:
    """A streaming query whose checkpoint is `offsets`: the end of each micro-batch, as JSON."""

    def __init__(self, db, **options):
        self.db = db
        self.offsets = []
        self.rows = []
        self.reader = None
        self.restart(**options)

    def restart(self, **options):
        self.close()
        source = data_source(self.db, **{"changes": True, "name": "query", "chunk.rows": 20} | options)
        schema = source.schema()
        self.reader, self.task_reader = source.streamReader(schema), source.streamReader(schema)

    def close(self):
        if self.reader:
            self.reader.stop()

    def offset(self, number):
        return json.loads(self.offsets[number]) if -len(self.offsets) <= number else self.reader.initialOffset()

    def plan(self):
        """Fixes the next micro-batch, if there is one, and then commits the one before."""
        start = self.offset(-1)
        end = self.reader.latestOffset(start, self.reader.getDefaultReadLimit())
        if end == start:
            return False
        self.offsets.append(json.dumps(end))
        if len(self.offsets) > 1:
            self.reader.commit(start)
        return True

    def partitions(self):
        return self.reader.partitions(self.offset(-2), self.offset(-1))

    def run(self, partitions=None):
        rows = run_tasks(self.task_reader, self.partitions() if partitions is None else partitions)
        self.rows += rows
        return rows

    def step(self):
        return self.run() if self.plan() else []

    def catch_up(self):
        self.reader.prepareForTriggerAvailableNow()
        rows = []
        while self.plan():
            rows += self.run()
        return rows

    def merged(self, key="id"):
        """The rules of docs/spark.md, one row at a time."""
        table = {}
        for row in sorted(self.rows, key=lambda row: row["_order"]):
            if row["_op"] == "truncate":
                table.clear()
            elif row["_op"] == "delete":
                table.pop(row[key], None)
            else:
                kept = {name: table.get(row[key], {}).get(name) for name in row["_unchanged"] or ()}
                table[row[key]] = {name: value for name, value in row.items() if name[0] != "_"} | kept
        return [tuple(table[key].values()) for key in sorted(table)]


def write_at_random(connection, chance):
    key, value = chance.randrange(1000), chance.randrange(1000)
    connection.run(
        chance.choice(
            [
                f"INSERT INTO t(id, v, note) VALUES ({key}, {value}, 'new')",
                f"UPDATE t SET v = {value} WHERE id BETWEEN {key} AND {key + 40}",
                f"UPDATE t SET id = {value} WHERE id = {key - key % 10}",
                f"DELETE FROM t WHERE id BETWEEN {key} AND {key + 5}",
            ]
        )
    )
