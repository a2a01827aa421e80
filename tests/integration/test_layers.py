"""Every folder of lib uses only those before it, in the order that docs/architecture.md gives."""

import re

import pytest

from harness import paths

pytestmark = pytest.mark.serverless

DRIVERS = {"memory", "postgres", "mysql", "chain"}
# The server computes an added column's value, which is then decoded like any row.
EXCEPTIONS = {("mysql/schema/fill.c", "value")}


def named_in_tables(pattern):
    text = (paths.root / "docs/architecture.md").read_text()
    return [name for cell in re.findall(pattern, text, re.MULTILINE) for name in re.findall(r"`(\w+)`", cell)]


def uses(prefix):
    """Each file in a folder below the prefix, that folder, and another there that the file includes from."""
    for path in (paths.root / "lib" / prefix).glob("*/**/*.[ch]"):
        name = str(path.relative_to(paths.root / "lib"))
        for used in re.findall(rf'#include "{prefix}(\w+)/', path.read_text()):
            yield name, name.removeprefix(prefix).split("/")[0], used


def test_the_core_points_one_way_and_drivers_use_only_the_base():
    order = named_in_tables(r"^\| (`\w[^|/]*`) \|")
    found = list(uses(""))
    assert {folder for _, folder, _ in found} >= set(order) - {"python"}
    for name, folder, used in found:
        assert used in (("base", folder) if folder in DRIVERS else order[: order.index(folder) + 1]), name


@pytest.mark.parametrize("driver", ["postgres", "mysql", "chain"])
def test_a_driver_points_one_way(driver):
    order = named_in_tables(rf"^\| `lib/{driver}` \| (.+) \|")
    backwards = {(name, used) for name, folder, used in uses(f"{driver}/") if order.index(used) > order.index(folder)}
    assert backwards == {each for each in EXCEPTIONS if each[0].startswith(driver)}
