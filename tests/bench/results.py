"""What was measured, as it is saved in JSON: every run of each client, in each case, on each server."""

import json
import os
import re
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path


def machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    model = processor[1] if processor else os.uname().machine
    return f"{len(os.sched_getaffinity(0))} cores ({model}) and {memory_gib:.0f} GiB of memory"


@dataclass
class Result:
    server: str  # its name and version
    engine: str
    case: str
    title: str
    client: str
    label: str
    is_yardstick: bool
    rows: int
    tables: int
    options: list[str]
    machine: str
    runs: list[dict[str, float]]

    @classmethod
    def of(cls, case, data, client, options, runs):
        server = data.db.server
        product = "PostgreSQL" if server.engine == "postgres" else "MariaDB" if server.is_mariadb else "MySQL"
        return cls(
            server=f"{product} {'.'.join(map(str, server.version))}",
            engine=server.engine,
            case=case.name,
            title=case.title,
            client=client.name,
            label=client.label,
            is_yardstick=client.is_yardstick,
            rows=client.rows or data.rows,
            tables=len(data.tables),
            options=options,
            machine=machine(),
            runs=runs,
        )

    @property
    def key(self):
        return self.server, self.case, self.client

    def median(self, figure="seconds"):
        return statistics.median(run[figure] for run in self.runs)

    def has(self, figure):
        return figure in self.runs[0]


class Results:
    def __init__(self, results=()):
        self.by_key = {result.key: result for result in results}

    @classmethod
    def read(cls, path):
        return cls(Result(**fields) for fields in json.loads(path.read_text())) if path and path.exists() else cls()

    def write(self, path):
        path.write_text("[\n" + ",\n".join(json.dumps(asdict(result)) for result in self) + "\n]\n")

    def __iter__(self):
        return iter(self.by_key.values())

    def merge(self, results):
        """A client's new result replaces its old one. So that ratios stay true, other sizes and options go too."""
        for new in results:
            for old in self.of(new.server, new.case):
                if (old.rows, old.options, old.machine) != (new.rows, new.options, new.machine):
                    del self.by_key[old.key]
            self.by_key[new.key] = new

    def of(self, server, case):
        return [result for result in self if (result.server, result.case) == (server, case)]

    def servers(self):
        return list(dict.fromkeys(result.server for result in self))

    def cases(self):
        return list(dict.fromkeys(result.case for result in self))

    def find(self, server, case, client):
        return self.by_key.get((server, case, client))

    def yardstick(self, server, case):
        """The fastest of the case's yardsticks, if any has run."""
        return min((result for result in self.of(server, case) if result.is_yardstick), key=Result.median, default=None)
