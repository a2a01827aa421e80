"""The package as pip installs it, with nothing else of rowtap's at hand. An unoptimized build keeps this short."""

import shutil
import subprocess
import sys

import pytest

from harness import paths

pytestmark = [pytest.mark.python, pytest.mark.servers("postgres*")]

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
BUILD = ["--no-build-isolation", "--config-settings=cmake.build-type=None"]
COUNT = """
import importlib.metadata, sys, rowtap
assert rowtap.__file__.startswith(sys.argv[2]) and rowtap.__version__ == importlib.metadata.version("rowtap")
with rowtap.Capture(sys.argv[1], "public.t", {"temporary": True, "until": "snapshot-done"}) as capture:
    print(sum(1 for batch in capture for _ in batch.events("read")))
"""


def run(*command, **keywords):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **keywords)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_wheel_from_a_git_url_holds_the_libraries_and_the_types(db, numbers, tmp_path):
    """To install from such a URL, pip takes these same two steps."""
    clone, site = tmp_path / "rowtap", tmp_path / "site"
    shutil.copytree(paths.root, clone, ignore=shutil.ignore_patterns(".git", "build", "tests", "__pycache__"))
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments, cwd=clone)
    run(*PIP, "wheel", *BUILD, "--wheel-dir", tmp_path, f"git+{clone.as_uri()}#subdirectory=lib/python")
    shutil.rmtree(clone)
    (wheel,) = tmp_path.glob("rowtap-*-cp310-abi3-*.whl")
    run(*PIP, "install", "--no-index", "--target", site, wheel)

    assert run(sys.executable, "-S", "-c", COUNT, db.uri(), site, env={"PYTHONPATH": site}) == "100\n"
    assert all((site / name).exists() for name in ("rowtap/py.typed", "rowtap/_native.pyi", "pyspark_rowtap"))
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", site / "rowtap" / "_native.abi3.so")
    assert exported.split() == ["PyInit__native"]
