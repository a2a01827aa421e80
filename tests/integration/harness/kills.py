"""Kills `rowtap capture --to FILE --state DIR` again and again, until enough kills have landed in each phase.

A kill counts by the offset that it left behind, which is what the next run has to resume from. The phases are steered
for, and steered for again when a kill misses, so a loaded machine changes only how many kills it takes.
"""

import itertools
import json
import random
from collections import Counter

from .oracle import Oracle, parse_events

SNAPSHOT, TRANSACTION, STREAMING = "in mid-snapshot", "in mid-transaction", "while streaming"
MAX_KILLS = 500
MAX_RUN_BYTES = 200_000


class KilledCapture:
    """One capture, with its output file and state. `kills` counts where its kills landed."""

    def __init__(self, rowtap, db, name, options):
        self.rowtap = rowtap
        self.db = db
        self.output = rowtap.directory / f"{name}.jsonl"
        self.state = rowtap.directory / name
        self.options = options | {"name": name}
        self.chance = random.Random(name)
        self.kills = Counter()
        self.size = 0

    def start(self, *arguments, options=None):
        arguments = ["-t", self.db.table("*"), "--to", self.output, "--state", self.state, *arguments]
        return self.rowtap.start("capture", self.db.uri(), *arguments, options=self.options | (options or {}))

    def new_output(self):
        """What lies past the end that the file had at the last kill."""
        if not self.output.exists():
            return b""
        with self.output.open("rb") as file:
            file.seek(self.size)
            return file.read()

    def run_and_kill(self, is_enough, options):
        """Runs until is_enough(new output), and gives the phase in which the kill landed, if any."""
        assert self.kills.total() < MAX_KILLS, f"the kills do not land where they should: {self.kills}"
        sizes = {"chunk.workers": self.chance.randint(1, 3), "batch.max_events": self.chance.randint(10, 60)}
        running = self.start(options=sizes | options)
        running.wait_for(lambda: is_enough(self.new_output()), "more output")
        running.kill()
        self.size = self.output.stat().st_size
        phase = self.stored_phase()
        self.kills[phase] += 1
        return phase

    def stored_phase(self):
        offset = json.loads(self.rowtap.run("offset", "show", "--state", self.state).stdout)
        if any(table["phase"] != "streaming" for table in offset["chw"]):
            return SNAPSHOT
        return TRANSACTION if offset["bop"].get("transaction") else STREAMING

    def kill_through_snapshot(self, rows_per_run):
        """The snapshot is slowed, so that a run is seen and killed well before it can finish the rest."""
        while True:
            wanted = self.chance.randint(rows_per_run // 2, rows_per_run * 3 // 2)
            options = {
                "chunk.rows": self.chance.randint(rows_per_run // 8, rows_per_run // 2),
                "snapshot.max_rows_per_second": rows_per_run * 10,
            }

            def is_enough(output, wanted=wanted):
                reads = output.count(b'"op":"read"')
                return reads >= wanted or b'"op":"caught-up"' in output or (not reads and len(output) > MAX_RUN_BYTES)

            if self.run_and_kill(is_enough, options) != SNAPSHOT:
                return

    def kill_after_bytes(self, low, high):
        wanted = self.chance.randint(low, high)
        return self.run_and_kill(lambda output: len(output) >= wanted, {})

    def kill_in_transactions(self, count, write_big):
        """write_big(mark) commits a transaction of many batches, whose rows hold the text `mark`."""
        for number in itertools.count():
            mark = f"{self.state.name}-big-{number}"
            write_big(mark)
            self.run_and_kill(lambda _, mark=mark: mark.encode() in self.output.read_bytes(), {})
            while self.kills[TRANSACTION] < count and self.kill_after_bytes(2_000, 20_000) == TRANSACTION:
                pass
            if self.kills[TRANSACTION] >= count:
                return

    def kill_while_streaming(self, count):
        while self.kills[STREAMING] < count:
            wanted = self.chance.randint(1, 3_000)

            def is_enough(output, wanted=wanted):
                return len(output.partition(b'"op":"caught-up"')[2]) > wanted or len(output) > MAX_RUN_BYTES

            self.run_and_kill(is_enough, {})

    def finish(self):
        """Once the writers have stopped: catches up, and gives the oracle that has replayed the whole file."""
        self.start("--until", "caught-up").wait()
        oracle = Oracle(parse_events(self.output.read_bytes()))
        oracle.assert_matches(self.db)
        assert all(table.snapshot_done for table in oracle.tables.values())
        return oracle


def kill_in_every_phase(rowtap, db, kills_per_phase, row_count, write_big, options=None):
    """Gives the captures that it took, to be finished: a snapshot that ends too soon is made up for by another."""
    captures = []
    while sum(capture.kills[SNAPSHOT] for capture in captures) < kills_per_phase:
        assert len(captures) < 10, "every snapshot ended before it could be killed"
        captures.append(KilledCapture(rowtap, db, f"capture{len(captures)}", options or {}))
        captures[-1].kill_through_snapshot(row_count // (kills_per_phase * 3 // 2))
    captures[-1].kill_in_transactions(kills_per_phase, write_big)
    captures[-1].kill_while_streaming(kills_per_phase)
    return captures
