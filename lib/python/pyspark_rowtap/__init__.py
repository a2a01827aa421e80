"""Spark registers the `DefaultSource` of every package whose name starts with pyspark_."""

from rowtap.spark import RowtapDataSource as DefaultSource

__all__ = ["DefaultSource"]
