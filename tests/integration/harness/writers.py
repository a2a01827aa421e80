"""Sessions that keep changing a database while a test runs."""

import contextlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pymysql

BURST = 6
TRICKLE_S = 0.2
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

    One in twenty is rolled back. Left alone they only trickle, and each spur() adds a burst: a test that spurs them
    as its capture makes progress gets its races, and never a backlog that a starved capture cannot work off.
    """

    def __init__(self, db, write, count=3):
        self.db = db
        self.connections = [db.connect() for _ in range(count)]
        self.write = write
        self.credit = threading.BoundedSemaphore(BURST)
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

    def spur(self):
        with contextlib.suppress(ValueError):  # the credit is full
            for _ in range(BURST):
                self.credit.release()

    def work(self, seed, connection):
        chance = random.Random(seed)
        while not self.stopping.wait(chance.uniform(0, 0.01)):
            self.credit.acquire(timeout=TRICKLE_S)
            ending = "ROLLBACK" if chance.random() < 0.05 else "COMMIT"
            try_transaction(connection, lambda session: self.write(session, chance), ending)
