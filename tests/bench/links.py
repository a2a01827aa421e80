"""The same work over the links that people have: with TLS, and with a server that is far away."""

import copy
import re
import subprocess
from contextlib import contextmanager
from dataclasses import replace

from clients import bare_snapshot, log_tools, rowtap_backlog, rowtap_snapshot
from model import Client

from harness import paths

ROUND_TRIP_US = 20_000


@contextmanager
def offering_tls(server):
    """The benchmark's servers otherwise offer none. Every client then takes it by default."""
    server.run("SET GLOBAL tls_version = 'TLSv1.2,TLSv1.3'; ALTER INSTANCE RELOAD TLS")
    accepted = "SHOW GLOBAL STATUS LIKE 'Ssl_finished_accepts'"
    try:
        before = server.run(accepted)
        yield
        assert server.run(accepted) != before, "the client did not use TLS"
    finally:
        server.run("SET GLOBAL tls_version = ''; ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR")


def over_tls(data, clients):
    return [replace(client, around=lambda: offering_tls(data.db.server)) for client in clients]


def mysql_client(data):
    server = data.db.server
    command = [server.program("mysql"), "--no-defaults", "--host=127.0.0.1", f"--port={server.port}", "--user=root"]
    command += ["--batch", "--quick", "--skip-column-names", "--default-character-set=utf8mb4", data.db.name]
    command += ["--execute", "".join(f"SELECT * FROM {table};" for table in data.tables)]

    def read_ids(output):
        return list(map(int, re.findall(rb"^\d+", output, re.MULTILINE)))

    return Client("tool-text", "mysql client", command, is_yardstick=True, read_ids=read_ids)


def tls_tables(data, options):
    return over_tls(data, [mysql_client(data), *rowtap_snapshot(data, options, ["json"])])


def tls_backlog(data, options):
    """The bare client decodes and prints nothing, so it shows how fast the server can send."""
    command = [paths.program("bench-dump"), data.db.server.port, data.db.name, data.rows, *data.log[0].split(":")]
    bare = Client("bare-log", "bare log client", command)
    return over_tls(data, [*log_tools(data), bare, *rowtap_backlog(data, options, ["json"])])


def tls_start(data, options):
    (plain,) = rowtap_backlog(data, options, ["json"])
    encrypted = over_tls(data, [replace(plain, label="rowtap, with TLS")])
    return [replace(plain, name="plain", label="rowtap, without TLS", is_yardstick=True), *encrypted]


def far_away(data, make_clients):
    """The clients that `make_clients` gives for the data as it is reached through a proxy that delays."""
    server = copy.copy(data.db.server)
    words = [paths.program("bench-delay"), str(server.port), str(ROUND_TRIP_US // 2)]
    proxy = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)  # it ends with its input
    server.port = int(proxy.stdout.readline())

    def count_round_trips():
        print(file=proxy.stdin, flush=True)
        return int(proxy.stdout.readline())

    @contextmanager
    def counting():
        figures, before = {}, count_round_trips()
        yield figures
        figures["round_trips"] = count_round_trips() - before

    return [replace(client, around=counting) for client in make_clients(replace(data, db=data.db.on(server)))]


def far_snapshot(data, options):
    return far_away(data, lambda far: bare_snapshot(far) + rowtap_snapshot(far, options, ["json"]))


def far_start(data, options):
    return far_away(data, lambda far: rowtap_snapshot(far, options, ["json"]))


def far_tables(data, options):
    """The text protocol has the fewer round trips."""
    return far_away(data, lambda far: bare_snapshot(far)[:1] + rowtap_snapshot(far, options, ["json"]))


def far_backlog(data, options):
    return far_away(data, lambda far: rowtap_backlog(far, options, ["json"]))
