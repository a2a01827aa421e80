"""The workloads, in the order in which they run."""

from dataclasses import replace

import cascades
import chain_store
import cold_tables
import datasets
import debezium_engine
import into_postgres
import kafka_target
import links
import spark_sources
from clients import (
    FORMS,
    bare_backlog,
    bare_follower,
    bare_snapshot,
    log_tools,
    rowtap_backlog,
    rowtap_follower,
    rowtap_snapshot,
)
from model import Case
from writers import commit_steadily, updating

PLAIN_FORMS = ["values", "json"]


def once(clients):
    return [replace(client, runs=1) for client in clients]


def snapshot(data, options):
    return [*bare_snapshot(data), *rowtap_snapshot(data, options, FORMS), *debezium_engine.snapshot(data)]


def plain_snapshot(data, options):
    return bare_snapshot(data) + rowtap_snapshot(data, options, PLAIN_FORMS)


def large_snapshot(data, options):
    values, *others = rowtap_snapshot(data, options, ["values", "json", "arrow"])
    return [*once(bare_snapshot(data)), values, *once(others)]


def under_writes(data, clients, condition):
    return [replace(client, around=lambda: updating(data, condition)) for client in clients]


def busy_snapshot(data, options):
    return under_writes(data, plain_snapshot(data, options), lambda number: f"id = {number}")


def text_key_snapshot(data, options):
    ref = next(column.value for column in datasets.order_columns(data.db) if column.name == "ref")
    clients = bare_snapshot(data, "ORDER BY ref") + rowtap_snapshot(data, options, ["values"])
    return under_writes(data, clients, lambda number: f"ref = (SELECT {ref} FROM (SELECT {number} AS g) one)")


def backlog(data, options):
    return [
        *log_tools(data),
        *bare_backlog(data),
        *rowtap_backlog(data, options, FORMS),
        *debezium_engine.backlog(data),
    ]


def plain_backlog(data, options):
    return once(log_tools(data)) + rowtap_backlog(data, options, PLAIN_FORMS)


def spilled_backlog(data, options):
    return log_tools(data) + bare_backlog(data) + rowtap_backlog(data, options, ["json"])


def transaction(data, options):
    return [replace(client, rows=data.rows // 2) for client in rowtap_backlog(data, options, PLAIN_FORMS)]


def latency(data, options):
    def write():
        commit_steadily(data.db, (f"INSERT INTO ticks VALUES ({number})" for number in range(1, data.rows + 1)))

    clients = [bare_follower(data), rowtap_follower(data, options)]
    return [replace(client, reset="TRUNCATE ticks", when_ready=write) for client in clients]


def logs_microseconds(server):
    return not server.is_mariadb


def has_jdbc_driver(server):
    return not server.is_mariadb


def is_postgres(server):
    return server.engine == "postgres"


def can_reload_tls(server):
    return server.engine == "mysql" and not server.is_mariadb


def hides_cascades(server):
    return server.engine == "mysql"


CASES = [
    Case("snapshot", "Snapshot", datasets.orders, snapshot, runs=5),
    Case("backlog", "Backlog", datasets.orders, backlog),
    Case("large", "Snapshot, ten times the rows", datasets.large, large_snapshot),
    Case("transaction", "Backlog of one transaction", datasets.large, transaction, runs=1),
    Case("spill", "Backlog of one large transaction", datasets.one_transaction, spilled_backlog, 3, is_postgres),
    Case(
        "tls-tables",
        "Small tables, with TLS",
        datasets.thousand_tables,
        links.tls_tables,
        5,
        can_reload_tls,
    ),
    Case("tls-backlog", "Backlog, with TLS", datasets.orders, links.tls_backlog, 3, can_reload_tls),
    Case("tls-start", "Resuming for one row", datasets.one_row, links.tls_start, 9, can_reload_tls),
    Case("far-snapshot", "Snapshot, with 20 ms of round trip", datasets.orders, links.far_snapshot),
    Case("far-large", "Ten times the rows, with 20 ms of round trip", datasets.large, links.far_snapshot, runs=3),
    Case("far-start", "Snapshot of one row, with 20 ms of round trip", datasets.one_row, links.far_start),
    Case("far-tables", "Snapshot of small tables, with 20 ms of round trip", datasets.few_tables, links.far_tables),
    Case("far-backlog", "Backlog, with 20 ms of round trip", datasets.orders, links.far_backlog, runs=1),
    Case("cold", "Snapshot on a random key, seven times the cache", cold_tables.size, cold_tables.clients),
    Case("cold-large", "Cold snapshot, ten times the rows", cold_tables.large_size, cold_tables.clients, runs=1),
    Case("writes", "Snapshot under writes", datasets.busy, busy_snapshot),
    Case("text-key", "Snapshot on a text key, under writes", datasets.keyed, text_key_snapshot),
    Case("wide", "Snapshot of 100 columns", datasets.wide, plain_snapshot),
    Case("wide-log", "Backlog of 100 columns", datasets.wide, plain_backlog),
    Case("big-rows", "Snapshot of 1 MB rows", datasets.big, plain_snapshot),
    Case("big-rows-log", "Backlog of 1 MB rows", datasets.big, plain_backlog),
    Case("few-tables", "Snapshot of small tables", datasets.few_tables, plain_snapshot),
    Case("many-tables", "Snapshot of ten times the small tables", datasets.many_tables, plain_snapshot),
    Case("chain", "Snapshot through a chain store", datasets.orders, chain_store.snapshot, runs=5),
    Case("coalescing", "Backlog into a chain store, with a sync for each batch", datasets.few, chain_store.coalescing),
    Case("cascades", "Backlog with cascades, into a replica", cascades.backlogs, cascades.clients, 5, hides_cascades),
    Case("into-postgres", "Snapshot into PostgreSQL", datasets.orders, into_postgres.snapshot, 3, is_postgres),
    Case("into-postgres-log", "Backlog into PostgreSQL", into_postgres.changes, into_postgres.backlog, 3, is_postgres),
    Case("kafka", "Snapshot into Kafka, exactly once", datasets.orders, kafka_target.snapshot, 3, has_jdbc_driver),
    Case("kafka-log", "Backlog into Kafka, exactly once", datasets.orders, kafka_target.backlog, 3, is_postgres),
    Case("spark", "Snapshot in Spark", datasets.spark_tables, spark_sources.clients, runs_on=has_jdbc_driver),
    Case("latency", "Commit to poll, at 1,000 commits/s", datasets.ticks, latency, runs_on=logs_microseconds),
]

# What --quick runs: each case's runs on PostgreSQL and on MySQL.
QUICK = {
    "kafka": (1, 0),
    "kafka-log": (1, 0),
    "backlog": (1, 0),
    "spill": (1, 0),
    "snapshot": (3, 3),
    "cold": (3, 1),
    "tls-tables": (0, 3),
    "tls-backlog": (0, 3),
    "tls-start": (0, 9),
    "far-snapshot": (1, 1),
    "far-start": (1, 1),
    "far-tables": (1, 1),
    "far-backlog": (1, 1),
    "into-postgres": (1, 0),
    "into-postgres-log": (1, 0),
}
# The clients that it leaves out of those cases, as ENGINE/CASE/CLIENT.
NOT_QUICK = (
    "*/snapshot/debezium*",
    "*/backlog/debezium*",
    "*/arrow",
    "*/cold/values",
    "*/kafka-log/bare-produce",
    "*/pipe-late-key",
    "*/pipe-text",
    "*/subscription-text",
    "*/backlog/values",
    "postgres/*/tool-text",
)
