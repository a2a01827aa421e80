"""The drivers' conformance suite (tests/conformance), on each server."""

import os
import subprocess

import pytest

from harness import paths


@pytest.mark.parametrize("part", ["reads", "log", "watermarks", pytest.param("captures", marks=pytest.mark.smoke)])
def test_the_driver_keeps_its_contract(db, part):
    result = subprocess.run(
        [paths.program(f"conformance-{db.engine}"), db.uri()],
        env=os.environ | {"CK_RUN_CASE": part},
        capture_output=True,
        errors="replace",
        timeout=600,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
