"""Sessions that keep changing a database while a test runs."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pymysql

MYSQL_CONFLICTS = (1062, 1205, 1213, 1451, 1452)  # a duplicate key, a lock wait, a deadlock, a foreign key


def is_conflict(error):
    if isinstance(error, psycopg.Error):
        return isinstance(error, psycopg.IntegrityError | psycopg.errors.DeadlockDetected)
    return error.args[0] in MYSQL_CONFLICTS


def try_transaction(connection, write, ending="COMMIT"):
    """Calls write(connection) in a transaction, and says whether that got to its end without a conflict."""
    connection.run("BEGIN")
    try:
        write(connection)
        connection.run(ending)
    except (psycopg.Error, pymysql.MySQLError) as error:
        if not is_conflict(error):
            raise
        connection.run("ROLLBACK")
        return False
    return True


class Writers:
    """While entered, each session calls write(connection, random) again and again, one transaction for each call.

    One in twenty is rolled back. They pause between transactions, so that a slow capture can keep up.
    """

    def __init__(self, db, write, count=3, pause_s=0.015):
        self.connections = [db.connect() for _ in range(count)]
        self.write = write
        self.pause_s = pause_s
        self.stopping = threading.Event()
        self.pool = ThreadPoolExecutor(count)
        self.futures = []

    def __enter__(self):
        self.futures = [self.pool.submit(self.work, *numbered) for numbered in enumerate(self.connections)]
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.pool.shutdown()
        for future in self.futures:
            future.result()

    def work(self, seed, connection):
        chance = random.Random(seed)
        while not self.stopping.wait(chance.uniform(0, 2 * self.pause_s)):
            ending = "ROLLBACK" if chance.random() < 0.05 else "COMMIT"
            try_transaction(connection, lambda session: self.write(session, chance), ending)
