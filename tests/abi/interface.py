"""A library's binary interface, as libabigail's XML, and what breaks one.

libabigail's own filters do not serve here. It tells public types by the base name of their header, which private
headers share, and a struct that it lets grow at its end may hide other changes. So both are done on the XML, and
abidiff then runs with no suppression at all.
"""

import re
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

WITHOUT = ("architecture", "corpus-path", "comp-dir-path", "show-locs", "elf-needed", "parameter-names")
STRUCT = re.compile(
    r"^(/\*(?:(?!\*/).)*\*/\n)?(?:typedef )?struct (\w+) \{\s*(size_t size;)?", re.DOTALL | re.MULTILINE
)


def public_structs(headers):
    """For each struct that the headers define, whether they let it grow."""
    text = "".join(path.read_text() for path in headers.glob("*.h"))
    return {name: bool(size) or "may grow" in comment for comment, name, size in STRUCT.findall(text)}


def reachable(roots, types):
    found, waiting = {}, list(roots)
    while waiting:
        for part in waiting.pop().iter():
            used = part.get("type-id")
            if used and used not in found:
                found[used] = types[used]
                waiting.append(types[used])
    return list(found.values())


def describe(library, headers):
    """The exported symbols and the public types behind them, whatever files or folders they were compiled from."""
    words = ["abidw", "--exported-interfaces-only", "--drop-undefined-syms", "--type-id-style", "hash", library]
    words += [f"--no-{each}" for each in WITHOUT]
    corpus = ElementTree.fromstring(subprocess.run(words, check=True, capture_output=True).stdout)
    public = public_structs(headers)
    for struct in corpus.iter("class-decl"):
        if struct.get("name") not in public and not struct.get("is-anonymous"):
            del struct[:]
            struct.attrib.pop("size-in-bits", None)
            struct.set("is-declaration-only", "yes")

    exported = {each.get("elf-symbol-id"): each for each in corpus.iterfind("abi-instr/*[@elf-symbol-id]")}
    symbols = {each.get("name") for each in corpus.iter("elf-symbol")}
    assert symbols == set(exported), f"{library} has no debug data for {symbols - set(exported)}"
    types = reachable(exported.values(), {each.get("id"): each for each in corpus.iterfind(".//*[@id]")})
    for unit in corpus.findall("abi-instr"):
        corpus.remove(unit)
    unit = ElementTree.SubElement(corpus, "abi-instr", {"address-size": "64", "path": "api", "language": "LANG_C11"})
    unit.extend(sorted([*types, *exported.values()], key=lambda each: (each.tag, each.get("name", each.get("id")))))
    ElementTree.indent(corpus, " ")
    return ElementTree.tostring(corpus, "unicode") + "\n"


def twins(old, new, tag):
    released = {each.get("name"): each for each in old.iter(tag) if len(each)}
    return [(released[each.get("name")], each) for each in new.iter(tag) if len(each) and each.get("name") in released]


def remove_additions(old, new, may_grow):
    """A new member must lie past the old end: in the padding there, `size` would not tell whether a host knows it."""
    for released, struct in twins(old, new, "class-decl"):
        end = int(released.get("size-in-bits"))
        added = [each for each in struct.findall("data-member") if int(each.get("layout-offset-in-bits")) >= end]
        if added and may_grow.get(struct.get("name")):
            struct[:] = [each for each in struct if each not in added]
            struct.set("size-in-bits", str(end))
    for released, enum in twins(old, new, "enum-decl"):
        values = {each.get("value") for each in released}
        enum[:] = [each for each in enum if each.get("value") in values]


def breaks(released, current, headers):
    """abidiff's report of all that is not an addition, or "". Both interfaces are from describe()."""
    new = ElementTree.fromstring(current)
    remove_additions(ElementTree.fromstring(released), new, public_structs(headers))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "released").write_text(released)
        ElementTree.ElementTree(new).write(Path(folder, "current"))
        words = ["abidiff", "--no-default-suppression", "--no-added-syms", "--harmless", "released", "current"]
        result = subprocess.run(words, cwd=folder, check=False, capture_output=True, text=True)
    return f"{result.stdout}{result.stderr}abidiff's status is {result.returncode}" if result.returncode else ""
