"""A session that commits at a steady rate, while a client is measured."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

COMMITS_PER_SECOND = 1000


def commit_steadily(db, statements):
    """Each statement has its time, so a writer that was held up catches up."""
    with db.connect() as connection:
        started = time.perf_counter()
        for number, statement in enumerate(statements):
            time.sleep(max(0, started + number / COMMITS_PER_SECOND - time.perf_counter()))
            connection.run(statement)


@contextmanager
def updating(data, condition):
    """Updates random rows meanwhile. `condition` gives the SQL that finds the row with an id."""
    stop = threading.Event()
    choices = random.Random()
    updates = (
        f"UPDATE {data.tables[0]} SET customer = customer + 1 WHERE {condition(choices.randint(1, data.rows))}"
        for _ in itertools.takewhile(lambda _: not stop.is_set(), itertools.count())
    )
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(commit_steadily, data.db, updates)
        try:
            yield
        finally:
            stop.set()
            writer.result()
