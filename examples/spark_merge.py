"""Keeps a copy of a table in Parquet, by merging rowtap's stream by key.

    spark-submit examples/spark_merge.py postgresql://etl@db/shop public.orders /shared/orders [KEY=VALUE...]

Each micro-batch writes the whole copy anew, as DIRECTORY/copy/N, so one that Spark runs twice does no harm. A table
format that has MERGE would rewrite only the rows that changed, by the same rules.
"""

import shutil
import sys
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.streaming.query import StreamingQuery


def column(name: str) -> Column:
    return sql.col("`" + name.replace("`", "``") + "`")


def last_value(name: str) -> Column:
    """An update that lists a column as unchanged has no value for it."""
    is_unchanged = sql.coalesce(sql.array_contains("_unchanged", name), sql.lit(False))
    return sql.max_by(column(name), sql.when(~is_unchanged, sql.col("_order"))).alias(name)


def merge(rows: DataFrame, key: list[str]) -> DataFrame:
    """The table that the rows leave behind. They may come in any order, repeat, and include an earlier result."""
    truncates = rows.where("_op = 'truncate'").agg(sql.coalesce(sql.max("_order"), sql.lit(-1)).alias("_cut"))
    values = [last_value(name) for name in rows.columns[:-3] if name not in key]
    return (
        rows.crossJoin(sql.broadcast(truncates))
        .where("_order > _cut")
        .groupBy(*map(column, key))
        .agg(*values, sql.max_by("_op", "_order").alias("_op"), sql.max("_order").alias("_order"))
        .where("_op <> 'delete'")
        .withColumn("_unchanged", sql.lit(None).cast("array<string>"))
        .select(*map(column, rows.columns))
    )


def start(stream: DataFrame, directory: Path, *, available_now: bool = False) -> StreamingQuery:
    key = [field.name for field in stream.schema if field.metadata.get("rowtap.key")]
    copies = directory / "copy"

    def apply(changes: DataFrame, number: int) -> None:
        rows = changes  # the first micro-batch has each key once
        if number > 0:
            earlier = changes.sparkSession.read.schema(changes.schema).parquet(str(copies / str(number - 1)))
            rows = merge(earlier.unionByName(changes), key)
        rows.write.parquet(str(copies / str(number)), mode="overwrite")
        shutil.rmtree(copies / str(number - 2), ignore_errors=True)

    writer = stream.writeStream.foreachBatch(apply).option("checkpointLocation", str(directory / "checkpoint"))
    return (writer.trigger(availableNow=True) if available_now else writer).start()


def latest_copy(spark: SparkSession, directory: Path) -> DataFrame:
    number = max(int(marker.parent.name) for marker in directory.glob("copy/*/_SUCCESS"))
    return spark.read.parquet(str(directory / "copy" / str(number))).drop("_op", "_order", "_unchanged")


def main(url: str, table: str, directory: str, *settings: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    options = dict(setting.split("=", 1) for setting in settings)
    stream = spark.readStream.format("rowtap").options(url=url, table=table, changes=True, **options).load()
    start(stream, Path(directory).resolve()).awaitTermination()


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
