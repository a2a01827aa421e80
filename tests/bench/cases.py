"""The workloads, in the order in which they run."""

from dataclasses import replace

import datasets
from clients import FORMS, bare_snapshot, log_tools, rowtap_backlog, rowtap_snapshot
from model import Case
from writers import updating

PLAIN_FORMS = ["values", "json"]


def once(clients):
    return [replace(client, runs=1) for client in clients]


def snapshot(data, options):
    return bare_snapshot(data) + rowtap_snapshot(data, options, FORMS)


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
    return log_tools(data) + rowtap_backlog(data, options, FORMS)


CASES = [
    Case("snapshot", "Snapshot", datasets.orders, snapshot, runs=5),
    Case("backlog", "Backlog", datasets.orders, backlog),
    Case("large", "Snapshot, ten times the rows", datasets.large, large_snapshot),
    Case("writes", "Snapshot under writes", datasets.busy, busy_snapshot),
    Case("text-key", "Snapshot on a text key, under writes", datasets.keyed, text_key_snapshot),
    Case("wide", "Snapshot of 100 columns", datasets.wide, plain_snapshot),
    Case("big-rows", "Snapshot of 1 MB rows", datasets.big, plain_snapshot),
    Case("few-tables", "Snapshot of small tables", datasets.few_tables, plain_snapshot),
    Case("many-tables", "Snapshot of ten times the small tables", datasets.many_tables, plain_snapshot),
]
