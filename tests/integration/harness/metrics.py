"""Reads the files that `--metrics` and wal-gate keep."""

from prometheus_client.parser import text_string_to_metric_families


def read_metrics(path):
    """Prometheus text as a dictionary, with "rowtap_" taken off the names; empty if there is no file yet."""
    families = text_string_to_metric_families(path.read_text() if path.exists() else "")
    return {sample.name.removeprefix("rowtap_"): sample.value for family in families for sample in family.samples}
