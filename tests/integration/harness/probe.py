"""Steers tests/host/probe.c, which calls a driver's table directly."""

import json
import select
import subprocess

from . import paths
from .command import option_word
from .waiting import TIMEOUT_S


class Probe:
    """A context manager. `options` are as for Host."""

    def __init__(self, db, options=None):
        self.db = db
        self.options = {"source": db.uri(), "chunk.rows": 2} | (options or {})
        self.process = None

    def __enter__(self):
        words = [option_word(key, value) for key, value in self.options.items()]
        command = [paths.program("test-probe"), self.db.engine, *words]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=TIMEOUT_S)
        finally:
            self.process.kill()
        assert self.process.returncode == 0

    def connect(self, password=""):
        """Gives the name of the status if it fails, else None."""
        return self.ask(f"connect {password}").get("error")

    def order(self, table):
        return self.ask(f"order {self.db.space} {table}")

    def ask(self, request):
        print(request, file=self.process.stdin, flush=True)
        if not select.select([self.process.stdout], [], [], TIMEOUT_S)[0]:
            raise TimeoutError(f"the probe does not answer {request}")
        return json.loads(self.process.stdout.readline())
