"""Times a capture of a backlog in the binary log beside `mysqlbinlog -v`, which also decodes every row.

Each time is a whole process. rowtap starts at a position in the past, so its time includes one scan of the log for DDL.
"""

import argparse
import resource
import statistics
import subprocess
import time
from pathlib import Path

from snapshot import SETTINGS, TABLES, catalog, load, measure, paths


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(run):
    """The seconds on the clock, and those of the client's processor time."""
    started, cpu = time.perf_counter(), children_cpu_seconds()
    run()
    return time.perf_counter() - started, children_cpu_seconds() - cpu


def clients(db, file, rows):
    """What runs each client, the yardstick first."""
    server = db.server
    decode = [server.program("mysqlbinlog"), "--no-defaults", "-v", "--base64-output=DECODE-ROWS", "-R"]
    decode += ["--host=127.0.0.1", f"--port={server.port}", "--user=root", file]
    decode += ["--skip-ssl"] if server.is_mariadb else ["--ssl-mode=DISABLED"]

    def capture(form, table, count):
        words = [f"source={db.uri()}", f"tables={db.table(table)}", f"start=position={file}:4", "until=caught-up"]
        return lambda: measure([paths.program("bench-capture"), "mysql", form, "mysql.tls=disabled", *words], count)

    return {
        "mysqlbinlog -v": lambda: subprocess.run(decode, stdout=subprocess.DEVNULL, check=True),
        "C API, every value": capture("values", "orders", rows),
        "JSON lines": capture("json", "orders", rows),
        "another table": capture("values", "idle", 0),
    }


def benchmark(db, arguments):
    db.run(TABLES["mysql"].replace("orders", "idle") + "; FLUSH BINARY LOGS")
    file = db.server.log_position()[0]
    load(db, arguments.rows)
    runs = clients(db, file, arguments.rows)
    rounds = [[timed(run) for run in runs.values()] for _ in range(arguments.runs + 1)]
    medians = [
        [statistics.median(times) for times in zip(*client, strict=True)] for client in zip(*rounds[1:], strict=True)
    ]

    print(f"{db.server.name}: {arguments.rows:,} rows, median of {arguments.runs}")
    print(f"  {'client':<20}{'seconds':>9}{'client CPU':>12}{'speed-up':>10}")
    for name, (seconds, cpu) in zip(runs, medians, strict=True):
        print(f"  {name:<20}{seconds:>9.3f}{cpu:>12.3f}{medians[0][0] / seconds:>10.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", default="mysql-8.4,mariadb")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--build", type=Path, default=paths.build, help="the CMake build folder")
    arguments = parser.parse_args()
    paths.build = arguments.build.resolve()
    for name in arguments.servers.split(","):
        with catalog.new_server(name, SETTINGS["mysql"]) as server:
            benchmark(server.new_database(), arguments)


if __name__ == "__main__":
    main()
