"""Kills `rowtap capture --to FILE --state DIR` again and again, until enough kills have landed in each phase.

A kill counts by the offset that it left behind, which is what the next run has to resume from. Each phase is steered
for, and steered for again when a kill misses, so a loaded machine changes only how many kills it takes.
"""

import itertools
import json
import os
import random
import signal
import time
from collections import Counter

from .command import Running
from .oracle import Oracle, parse_events
from .waiting import TIMEOUT_S

START = "before the first row"
SNAPSHOT = "in mid-snapshot"
TRANSACTION = "in mid-transaction"
STREAMING = "while streaming"

MAX_KILLS = 500
SLICE_S = 0.002
STORE_INTERVAL_S = 0.05  # the command stores an offset at most this often
CAUGHT_UP = b'"op":"caught-up"'


def phase_of(offset):
    if not offset or all(table["phase"] == "copying" and not table["ranges"] for table in offset["chw"]):
        return START
    if any(table["phase"] != "streaming" for table in offset["chw"]):
        return SNAPSHOT
    return TRANSACTION if "transaction" in offset["bop"] else STREAMING


def step_until(running, condition, what):
    """Leaves the process stopped, unless it has ended."""
    deadline = time.monotonic() + TIMEOUT_S
    while running.process.poll() is None:
        assert time.monotonic() < deadline, f"waited {TIMEOUT_S} s for {what}"
        time.sleep(SLICE_S)
        running.process.send_signal(signal.SIGSTOP)
        if condition():
            return
        running.process.send_signal(signal.SIGCONT)


class KilledCapture:
    """One capture, with its output file and state. `kills` counts where its kills landed."""

    def __init__(self, rowtap, writers, name, options):
        self.rowtap = rowtap
        self.writers = writers
        self.db = writers.db
        self.output = rowtap.directory / f"{name}.jsonl"
        self.state = rowtap.directory / name
        self.options = options | {"name": name}
        self.chance = random.Random(name)
        self.kills = Counter()
        self.size = self.seen_size = 0
        self.offset = None

    def start(self, *arguments, options=None):
        arguments = ["-t", self.db.table("*"), "--to", self.output, "--state", self.state, *arguments]
        return self.rowtap.start("capture", self.db.uri(), *arguments, options=self.options | (options or {}))

    def new_output(self):
        """What lies past the end that the file had at the last kill. Any progress spurs the writers on."""
        if not self.output.exists():
            return b""
        with self.output.open("rb") as file:
            if file.seek(0, os.SEEK_END) != self.seen_size:
                self.seen_size = file.tell()
                self.writers.spur()
            file.seek(self.size)
            return file.read()

    def stored_offset(self):
        result = self.rowtap.run("offset", "show", "--state", self.state, status=0 if self.offset else None)
        return json.loads(result.stdout) if result.stdout else None

    def run_and_kill(self, is_enough, options=None, wait=Running.wait_for):
        """Runs until is_enough(new output), and gives the phase in which the kill landed."""
        assert self.kills.total() < MAX_KILLS, f"the kills do not land where they should: {self.kills}"
        sizes = {"chunk.workers": self.chance.randint(1, 3), "batch.max_events": self.chance.randint(10, 60)}
        running = self.start(options=sizes | (options or {}))
        wait(running, lambda: is_enough(self.new_output()), "more output")
        running.kill()
        self.size = self.output.stat().st_size
        self.offset = self.stored_offset()
        self.kills[phase_of(self.offset)] += 1
        return phase_of(self.offset)

    def kill_in_snapshot(self, rows_per_run):
        """The snapshot is slowed, so that a run is killed well before it can finish the rest."""
        wanted = self.chance.randint(rows_per_run // 2, rows_per_run * 3 // 2)
        chunk_rows = self.chance.randint(rows_per_run // 8, rows_per_run // 2)

        def is_enough(output):
            # A snapshot that has ended must be seen to be stored, or a fast one would be killed and redone for ever.
            if (reads := output.count(b'"op":"read"')) >= wanted or (reads and CAUGHT_UP not in output):
                return reads >= wanted
            return output and phase_of(self.stored_offset()) not in (START, SNAPSHOT)

        options = {"chunk.rows": chunk_rows, "snapshot.max_rows_per_second": rows_per_run * 10}
        return self.run_and_kill(is_enough, options)

    def kill_in_transaction(self):
        """The command runs in short slices and is looked at while stopped, so it is killed where it was seen."""
        looked_at = 0

        def is_enough(output):
            nonlocal looked_at
            if len(output) == looked_at:
                return False
            looked_at = len(output)
            offset = self.stored_offset()
            is_or_was_inside = TRANSACTION in (phase_of(offset), phase_of(self.offset))
            if (is_or_was_inside and offset["bop"] != self.offset["bop"]) or CAUGHT_UP in output:
                return True
            time.sleep(STORE_INTERVAL_S)
            return False

        return self.run_and_kill(is_enough, {"batch.max_events": self.chance.randint(1, 10)}, step_until)

    def kill_while_streaming(self):
        wanted = self.chance.randint(1, 10_000)

        def is_enough(output):
            offset = self.stored_offset() if len(output) >= wanted else self.offset
            return phase_of(offset) == STREAMING and offset["bop"] != self.offset["bop"]

        return self.run_and_kill(is_enough)

    def finish(self):
        """Once the writers have stopped: catches up, and gives the oracle that has replayed the whole file."""
        self.start("--until", "caught-up").wait()
        oracle = Oracle(parse_events(self.output.read_bytes()))
        oracle.assert_matches(self.db)
        assert all(table.snapshot_done for table in oracle.tables.values())
        return oracle


def kill_in_every_phase(rowtap, writers, kills_per_phase, row_count, write_big, options=None):
    """Gives the captures that it took, to be finished: a snapshot that ends too soon is made up for by another.

    write_big(text) commits a transaction that puts the text in a thousand rows or more.
    """
    captures = []
    while sum(capture.kills[SNAPSHOT] for capture in captures) < kills_per_phase:
        assert len(captures) < 10, "every snapshot ended before it could be killed"
        capture = KilledCapture(rowtap, writers, f"capture{len(captures)}", options or {})
        captures.append(capture)
        rows_per_run = row_count // (kills_per_phase * 3 // 2 + 1)
        while capture.kill_in_snapshot(rows_per_run) in (START, SNAPSHOT):
            if capture.kills[SNAPSHOT] >= kills_per_phase:
                rows_per_run *= 2

    numbers = itertools.count()
    write_big(f"{next(numbers):0200}")
    while capture.kills[TRANSACTION] < kills_per_phase:
        if capture.kill_in_transaction() != TRANSACTION:
            write_big(f"{next(numbers):0200}")

    before = capture.kills[STREAMING]
    while capture.kills[STREAMING] < max(kills_per_phase, before + kills_per_phase // 2):
        capture.kill_while_streaming()
    return captures
