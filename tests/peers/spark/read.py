"""Times one of Spark's sources for the benchmark: read.py FORMAT JARS TIMED SKEWED

TIMED and SKEWED are the source's options for two tables, as JSON. The first is read whole twice, and the second reading
is timed from `load` on. Of the other, only the sizes of the tasks are noted.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

from pyspark.sql import Observation, SparkSession
from pyspark.sql import functions as sql

CORES = 2


def family(pid):
    yield Path(f"/proc/{pid}")
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(child)


def costs():
    """CPU seconds and peak MiB of the JVM and every Python process. Should a thread end meanwhile, it looks again."""
    try:
        files = [((one / "stat").read_text(), (one / "status").read_text()) for one in family(os.getpid())]
    except (FileNotFoundError, ProcessLookupError):
        return costs()
    ticks = sum(int(field) for stat, _ in files for field in stat.rpartition(")")[2].split()[11:15])
    peak_kib = sum(int(size) for _, status in files for size in re.findall(r"VmHWM:\s*(\d+)", status))
    return ticks / os.sysconf("SC_CLK_TCK"), peak_kib / 1024


def read_whole(reader):
    """The sink `noop` takes every column of every row."""
    seen = Observation()
    rows = reader.load().observe(seen, sql.count("*").alias("rows"), sql.sum("id").alias("id_sum"))
    rows.write.format("noop").mode("overwrite").save()
    return seen.get


def main(source, jars, timed, skewed):
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.master": f"local[{CORES}]",
        "spark.driver.extraClassPath": jars,
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -Duser.timezone=UTC",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        timed, skewed = (spark.read.format(source).options(**json.loads(options)) for options in (timed, skewed))
        read_whole(timed)
        (cpu_before, _), started = costs(), time.perf_counter()
        said = read_whole(timed)
        seconds, (cpu_after, peak_mib) = time.perf_counter() - started, costs()
        sizes = [task["count"] for task in skewed.load().groupBy(sql.spark_partition_id()).count().collect()]
    said |= {"seconds": seconds, "cpu_seconds": cpu_after - cpu_before, "peak_mib": peak_mib}
    print(json.dumps(said | {"largest_share": max(sizes) / sum(sizes)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
