"""Times a snapshot of one table beside the barest client that receives the same rows.

Each time is a whole process, from its start to its exit, so rowtap's includes setting up and removing its slot.
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from harness import catalog, paths

TABLES = {
    "postgres": """
        CREATE TABLE orders(id bigint PRIMARY KEY, customer int NOT NULL, status varchar(12) NOT NULL,
            amount numeric(12,2), weight double precision, paid boolean, placed timestamptz, ship_date date,
            ref char(36), note text)""",
    "mysql": """
        CREATE TABLE orders(id bigint PRIMARY KEY, customer int NOT NULL, status varchar(12) NOT NULL,
            amount decimal(12,2), weight double, paid boolean, placed datetime(6), ship_date date,
            ref char(36), note text)""",
}

LOADS = {
    "postgres": """
        INSERT INTO orders
        SELECT g, g * 7919 % 100000, (ARRAY['new', 'paid', 'shipped', 'returned'])[1 + g % 4], g * 31 % 1000000 / 100.0,
               g / 7::float8, g % 2 = 0, timestamptz '2026-01-01 00:00Z' + g * interval '1.001 s',
               date '2026-01-01' + (g % 365)::int, md5(g::text)::uuid::text, repeat(md5((g + 1)::text), 2)
        FROM generate_series({first}::bigint, {last}) g""",
    # MySQL 9.6 has no MD5(), so these take 32 digits of another hash.
    "mysql": """
        INSERT INTO orders
        WITH RECURSIVE series(g) AS (SELECT CAST({first} AS SIGNED) UNION ALL SELECT g + 1 FROM series WHERE g < {last})
        SELECT g, g * 7919 % 100000, ELT(1 + g % 4, 'new', 'paid', 'shipped', 'returned'), g * 31 % 1000000 / 100,
               g / 7e0, g % 2 = 0, TIMESTAMP '2026-01-01 00:00:00' + INTERVAL g * 1001000 MICROSECOND,
               DATE '2026-01-01' + INTERVAL g % 365 DAY,
               INSERT(INSERT(INSERT(INSERT(LEFT(SHA2(g, 224), 32), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-'),
               REPEAT(LEFT(SHA2(g + 1, 224), 32), 2)
        FROM series""",
}
ROWS_PER_TRANSACTION = 100

# The table should fit in the server's memory, so that the disk is not what is measured.
SETTINGS = {
    "postgres": {"shared_buffers": "1GB", "max_wal_size": "8GB"},
    "mysql": {"innodb_buffer_pool_size": "1G"},
}


class Run(NamedTuple):
    seconds: float
    peak_mib: float


def load(db, rows):
    db.run(TABLES[db.engine])
    for first in range(1, rows + 1, ROWS_PER_TRANSACTION):
        db.run(LOADS[db.engine].format(first=first, last=min(first + ROWS_PER_TRANSACTION - 1, rows)))
    db.run("VACUUM (FREEZE, ANALYZE) orders" if db.engine == "postgres" else "ANALYZE TABLE orders")


def clients(db, options):
    """The command of each client, the yardstick first."""
    if db.engine == "postgres":
        bare = {"bare COPY": [paths.program("bench-copy"), db.uri()]}
    else:
        bare = {"bare SELECT": [paths.program("bench-select"), str(db.server.port), db.name]}
    capture = [paths.program("bench-capture"), db.engine]
    words = [f"source={db.uri()}", f"tables={db.table('orders')}", "temporary=true", "until=snapshot-done", *options]
    return bare | {"C API, every value": [*capture, "values", *words], "JSON lines": [*capture, "json", *words]}


def measure(command, rows):
    started = time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    seconds = time.perf_counter() - started
    count, id_sum, _, peak_kib = map(int, output.split())
    if (count, id_sum) != (rows, rows * (rows + 1) // 2):
        sys.exit(f"{command} received {count} of {rows} rows, with ids that sum to {id_sum}")
    return Run(seconds, peak_kib / 1024)


def benchmark(db, arguments):
    """The clients take turns, so that a change in the machine's load falls on all. The first round only warms up."""
    commands = clients(db, arguments.option)
    rounds = [[measure(command, arguments.rows) for command in commands.values()] for _ in range(arguments.runs + 1)]
    results = dict(zip(commands, zip(*rounds[1:], strict=True), strict=True))
    yardstick = statistics.median(run.seconds for run in next(iter(results.values())))

    version = ".".join(map(str, db.server.version))
    print(f"{db.server.name} ({version}): {arguments.rows:,} rows, median of {arguments.runs}")
    print(f"  {'client':<20}{'seconds':>9}{'range':>16}{'rows/s':>12}{'ratio':>7}{'peak MiB':>10}")
    for name, runs in results.items():
        times = [run.seconds for run in runs]
        median, spread = statistics.median(times), f"{min(times):.3f}-{max(times):.3f}"
        rate, peak = arguments.rows / median, max(run.peak_mib for run in runs)
        print(
            f"  {name:<20}{median:>9.3f}{spread:>16}{rate:>12,.0f}{median / yardstick:>7.2f}{peak:>10.1f}", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", default="postgres,mariadb", help=f"some of {','.join(catalog.SERVERS)}")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--build", type=Path, default=paths.build, help="the CMake build folder")
    parser.add_argument("-o", "--option", action="append", default=[], metavar="KEY=VALUE", help="an option of rowtap")
    arguments = parser.parse_args()
    paths.build = arguments.build.resolve()

    for name in arguments.servers.split(","):
        with catalog.new_server(name, SETTINGS[catalog.SERVERS[name][0].engine]) as server:
            db = server.new_database()
            load(db, arguments.rows)
            benchmark(db, arguments)


if __name__ == "__main__":
    main()
