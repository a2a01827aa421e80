"""Where the programs, servers and sample data are."""

import gzip
import os
from pathlib import Path

import pytest

root = Path(__file__).resolve().parents[3]
build = root / "build" / "plain"
servers = Path(os.environ.get("ROWTAP_TEST_SERVERS", "/var/tmp/rowtap-servers"))


def missing(what):
    """Skips the test by name. In CI nothing may be missing, so there it fails."""
    if os.environ.get("CI") == "true":
        pytest.fail(what, pytrace=False)
    pytest.skip(what)


def program(name):
    """The path of a program that the build made."""
    path = build / "bin" / name
    if not path.exists():
        pytest.fail(f"{path} is not built; build it, or name the build folder with --build", pytrace=False)
    return path


def sample_data(name):
    """The text of a compressed sample, such as "sakila-postgres.sql.gz", from the folder ROWTAP_TEST_DATA."""
    path = Path(os.environ.get("ROWTAP_TEST_DATA", "")) / name
    if not path.exists():
        missing(f"the sample {name} is not in the folder that ROWTAP_TEST_DATA names")
    return gzip.decompress(path.read_bytes()).decode("utf-8-sig")


def is_sanitized():
    """Whether the build's libraries need a sanitizer's runtime, and so cannot be loaded into Python."""
    return "ROWTAP_SANITIZE:STRING=\n" not in (build / "CMakeCache.txt").read_text()
