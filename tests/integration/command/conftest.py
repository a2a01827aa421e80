"""What the tests of the command share."""

import json
import subprocess

import pytest

from harness import Oracle, parse_events, paths


class Job:
    """A capture of one small table to a file, with a state."""

    def __init__(self, db, rowtap):
        self.db = db
        self.rowtap = rowtap
        self.file = rowtap.directory / "events.jsonl"
        self.state = rowtap.directory / "state"
        self.source = [db.uri(), "-t", db.table("t")]
        self.next_id = 0
        db.run("CREATE TABLE t(id INT PRIMARY KEY, v TEXT)")
        self.insert(20)

    def insert(self, count=1):
        ids = range(self.next_id, self.next_id + count)
        self.db.run("INSERT INTO t VALUES " + ",".join(f"({number}, 'row {number}')" for number in ids))
        self.next_id += count

    def words(self, to=None):
        return ["capture", *self.source, "--to", to or self.file, "--state", self.state]

    def start(self, **keywords):
        return self.rowtap.start(*self.words(), **keywords)

    def follow(self):
        """Starts it, and waits until it has caught up."""
        before = self.text().count('"caught-up"')
        running = self.start()
        running.wait_for(lambda: self.text().count('"caught-up"') > before, "caught-up")
        return running

    def catch_up(self, to=None, **keywords):
        return self.rowtap.run(*self.words(to), "--until", "caught-up", **keywords)

    def text(self):
        return self.file.read_text() if self.file.exists() else ""

    def offset(self):
        return json.loads(self.rowtap.run("offset", "show", "--state", self.state).stdout)

    def stored(self):
        """Every byte that it keeps."""
        return {path: path.read_bytes() for path in [self.file, *self.state.iterdir()] if path.exists()}

    def assert_exact(self):
        """Catches up, and replays the whole file against the table."""
        self.catch_up()
        oracle = Oracle(parse_events(self.file.read_bytes()))
        oracle.assert_matches(self.db)
        return oracle


@pytest.fixture
def job(db, rowtap):
    return Job(db, rowtap)


@pytest.fixture
def spawn(db, cleanup, tmp_path):
    """spawn(*words, **popen_arguments) starts the command with descriptors of the test's choosing."""

    def start(*words, prefix=(), **keywords):
        keywords = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "cwd": tmp_path} | keywords
        process = cleanup.enter_context(subprocess.Popen([*prefix, paths.program("rowtap"), *words], **keywords))
        cleanup.callback(process.kill)
        return process

    return start
