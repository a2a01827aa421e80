"""Holds the build to what was released. docs/compatibility.md says what may change, and how."""

from pathlib import Path

import pytest

from harness import Command, paths


def pytest_addoption(parser):
    parser.addoption("--build", default=paths.build, help="the build folder with the command (default: build/plain)")
    parser.addoption("--debug-build", default=paths.root / "build/abi", help="one whose libraries have debug data")
    parser.addoption("--freeze", action="store_true", help="first rewrite tests/abi/baseline from these builds")


def pytest_configure(config):
    paths.build = Path(config.option.build).resolve()


@pytest.fixture
def baseline(request):
    """baseline(name, current) gives the committed text of that name, which --freeze first makes the current one."""

    def read(name, current):
        path = Path(__file__).parent / "baseline" / name
        if request.config.option.freeze:
            path.write_text(current)
        return path.read_text()

    return read


@pytest.fixture
def rowtap(tmp_path):
    with Command(tmp_path) as command:
        yield command
