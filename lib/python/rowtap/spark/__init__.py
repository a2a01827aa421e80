"""The source "rowtap" for Apache Spark, in batches and as a stream. docs/spark.md is the manual."""

from __future__ import annotations

from pyspark.sql.datasource import DataSource, DataSourceReader, DataSourceStreamReader
from pyspark.sql.types import StructType

from .batch import FilteringReader, TableReader
from .columns import spark_schema
from .settings import Settings
from .stream import ChangeReader

__all__ = ["RowtapDataSource"]


class RowtapDataSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return "rowtap"

    def schema(self) -> StructType:
        settings = Settings.parse(self.options)
        return spark_schema(settings, settings.describe())

    def reader(self, schema: StructType) -> DataSourceReader:
        settings = Settings.parse(self.options)
        return (FilteringReader if settings.pushdown else TableReader)(settings, schema)

    def streamReader(self, schema: StructType) -> DataSourceStreamReader:
        return ChangeReader(Settings.parse(self.options), schema)
