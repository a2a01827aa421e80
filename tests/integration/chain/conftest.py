"""Fixtures of the chain store's tests."""

import pytest

from harness.chain import Store


@pytest.fixture
def store(db, rowtap):
    """A Store of `db` that has not been written yet."""
    return Store(rowtap, db)
