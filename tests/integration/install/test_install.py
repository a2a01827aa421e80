"""The build, packaged and unpacked outside the checkout, as hosts find it: pkg-config, CMake and the command."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import paths

HERE = Path(__file__).parent
HEADERS = paths.root / "include" / "rowtap"
VERSION = re.search(r'ROWTAP_VERSION "(.*)"', (HEADERS / "common.h").read_text())[1]
DRIVERS = ["postgres", "mysql"]
LIBRARIES = ["rowtap", *(f"rowtap-{driver}" for driver in [*DRIVERS, "chain"])]
LANGUAGES = {"c": ["cc", "-std=c11"], "c++": ["c++", "-std=c++11"]}
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*command, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"} | variables
    done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=cwd, check=False)
    assert done.returncode == 0, f"{shlex.join(map(str, command))}\n{done.stdout}{done.stderr}"
    return done.stdout


def build_setting(name):
    return re.search(rf"^{name}:\w+=(.*)$", (paths.build / "CMakeCache.txt").read_text(), re.MULTILINE)[1]


class Installation:
    def __init__(self, prefix):
        self.prefix = prefix
        self.libraries = prefix / build_setting("CMAKE_INSTALL_LIBDIR")
        self.search_path = {"PKG_CONFIG_PATH": str(self.libraries / "pkgconfig")}
        sanitizers = build_setting("ROWTAP_SANITIZE")
        self.flags = [f"-fsanitize={sanitizers}"] if sanitizers else []

    def pkg_config(self, *arguments):
        return shlex.split(run("pkg-config", *arguments, **self.search_path))

    def compile(self, program, language, *arguments):
        compiler = [*LANGUAGES[language], *WARNINGS, *self.flags]
        run(*compiler, "-o", program, "-x", language, *arguments, f"-Wl,-rpath,{self.libraries}")
        return program


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    if paths.is_sanitized():
        run("cmake", "--install", paths.build, "--prefix", folder / "usr")
    else:
        run("cpack", "--config", paths.build / "CPackConfig.cmake", "-B", folder)
        run("dpkg-deb", "--extract", *folder.glob("*.deb"), folder)
    return Installation((folder / "usr").rename(folder / "moved"))


@pytest.mark.unsanitized
def test_the_package_depends_on_the_libraries_under_it(installed):
    (package,) = installed.prefix.parent.glob("*.deb")
    assert run("dpkg-deb", "--field", package, "Version").strip() == VERSION
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert [name for name in ("libpq5", "libicu", "libmariadb3", "libinih") if name not in depends] == []


def test_the_man_pages_render_and_name_every_flag_and_option(installed):
    def render(page):
        done = subprocess.run(
            ["groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rLL=500n", installed.prefix / "share" / "man" / page],
            capture_output=True,
            text=True,
            check=True,
        )
        assert not done.stderr
        return done.stdout

    command = installed.prefix / "bin" / "rowtap"
    page = render("man1/rowtap.1")
    assert [
        word for word in re.findall(r"--\w[\w-]*|(?<=  rowtap )[\w-]+", run(command, "--help")) if word not in page
    ] == []
    page = render("man7/rowtap-options.7")
    assert [key for key in re.findall(r"^([\w.]+):", run(command, "options"), re.MULTILINE) if key not in page] == []
    assert "rowtap_capture_poll" in render("man3/librowtap.3")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ca", ["capture"]),
        ("offset sh", ["show"]),
        ("capture --st", ["--state"]),
        ("capture --until c", ["caught-up"]),
        ("check -o chunk.w", ["chunk.workers="]),
    ],
)
def test_bash_completes(installed, typed, offered):
    script = 'source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); _rowtap; echo "${COMPREPLY[@]}"'
    completion = installed.prefix / "share" / "bash-completion" / "completions" / "rowtap"
    assert (
        run("bash", "-c", script, "-", completion, installed.prefix / "bin" / "rowtap", *typed.split()).split()
        == offered
    )


def test_every_c_snippet_in_the_manual_compiles(installed, tmp_path):
    sources = []
    for page in [paths.root / "README.md", *(paths.root / "docs").glob("*.md")]:
        for number, snippet in enumerate(re.findall(r"^```c\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)):
            sources.append(tmp_path / f"{page.stem}-{number}.c")
            sources[-1].write_text(snippet)
    assert len(sources) > 3
    run(*LANGUAGES["c"], *WARNINGS, *installed.pkg_config("--cflags", "rowtap"), "-fsyntax-only", *sources)


def needed_libraries(program):
    return re.findall(r"\(NEEDED\).*\[lib([\w+-]+)\.so", run("readelf", "--dynamic", program, LC_ALL="C"))


def assert_host_works(program, drivers, static):
    assert run(program).split() == [VERSION, "equal", "restored", *drivers]
    assert ("rowtap" in needed_libraries(program)) != static


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("suffix", ["", "-static"], ids=["shared", "static"])
@pytest.mark.parametrize("drivers", [[], ["postgres"], ["mysql"], DRIVERS], ids=["core", *DRIVERS, "both"])
def test_a_host_builds_through_pkg_config(installed, tmp_path, drivers, suffix, language):
    modules = [f"rowtap-{driver}{suffix}" for driver in drivers] or [f"rowtap{suffix}"]
    definitions = [f"-DWITH_{driver.upper()}" for driver in drivers]
    flags = installed.pkg_config("--cflags", "--libs", *modules)
    program = installed.compile(tmp_path / "host", language, HERE / "host.c", *definitions, *flags)
    assert_host_works(program, drivers, static=bool(suffix))


def test_the_private_requirements_link_the_archive(installed, tmp_path):
    flags = installed.pkg_config("--static", "--cflags", "--libs", "rowtap")
    flags[flags.index("-lrowtap")] = "-l:librowtap.a"
    assert_host_works(installed.compile(tmp_path / "host", "c", HERE / "host.c", *flags), [], static=True)


def test_the_examples_build_through_pkg_config(installed, tmp_path):
    flags = f"CFLAGS={shlex.join(WARNINGS + installed.flags)}"
    run("make", "-f", paths.root / "examples" / "Makefile", flags, cwd=tmp_path, **installed.search_path)
    assert {path.name for path in tmp_path.iterdir()} >= {"sqlite_host", "custom_driver"}
    for name in "split_keys", "offset_blob":
        assert run(tmp_path / name) == run(paths.program(name))
    assert run(tmp_path / "custom_driver")


def build_project(folder, drivers, *options):
    run("cmake", "-S", HERE, "-B", folder, "-G", "Ninja", f"-DDRIVERS={';'.join(drivers)}", *options)
    run("cmake", "--build", folder, "--parallel", "2")
    assert_host_works(folder / "host", drivers, static=False)
    assert_host_works(folder / "host-static", drivers, static=True)


def test_a_host_builds_through_find_package(installed, tmp_path):
    flags = shlex.join(installed.flags)
    build_project(tmp_path, DRIVERS, f"-DCMAKE_PREFIX_PATH={installed.prefix}", f"-DCMAKE_C_FLAGS={flags}")


@pytest.mark.unsanitized
def test_a_host_builds_through_fetch_content_from_a_git_url(tmp_path):
    repository = tmp_path / "rowtap.git"
    git = ["git", f"--git-dir={repository}", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--bare", "--initial-branch=main")
    run(*git, "--work-tree=.", "add", "CMakeLists.txt", "cmake", "examples", "include", "lib", cwd=paths.root)
    run(*git, "--work-tree=.", "commit", "--no-gpg-sign", "--message", "The files under test", cwd=paths.root)
    build_project(tmp_path / "build", ["postgres"], f"-DREPOSITORY={repository.as_uri()}", "-DROWTAP_MYSQL=OFF")


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_header_compiles_alone(installed, language):
    headers = sorted((installed.prefix / "include" / "rowtap").iterdir())
    assert [header.name for header in headers] == sorted(header.name for header in HEADERS.iterdir())
    flags = installed.pkg_config("--cflags", "rowtap")
    run(*LANGUAGES[language], *WARNINGS, *flags, "-fsyntax-only", "-x", language, *headers)


@pytest.mark.parametrize(("extension", "option"), [("so", "--dynamic"), ("a", "--extern-only")])
def test_the_libraries_export_what_the_headers_declare_and_nothing_else(installed, extension, option):
    text = "".join(header.read_text() for header in HEADERS.iterdir())
    declared = re.findall(r"^ROWTAP_API [^(;]*\b(rowtap_\w+)\(", text, re.MULTILINE)
    files = [installed.libraries / f"lib{name}.{extension}" for name in LIBRARIES]
    exported = re.findall(r"^[0-9a-f]+ \w (\S+)$", run("nm", "--defined-only", option, *files), re.MULTILINE)
    assert sorted(exported) == sorted(declared)


def test_a_library_needs_no_other_databases_client(installed):
    needs = {name: set(needed_libraries(installed.libraries / f"lib{name}.so")) for name in LIBRARIES}
    assert not needs["rowtap"] & {"pq", "mariadb", "mysqlclient"}
    assert not needs["rowtap-postgres"] & {"mariadb", "mysqlclient"}
    assert "pq" not in needs["rowtap-mysql"]


def test_the_command_finds_the_libraries_beside_it(installed):
    command = installed.prefix / "bin" / "rowtap"
    assert VERSION in run(command, "--version")
    found = re.findall(r"librowtap\S* => (\S+)", run("ldd", command))
    assert {Path(path).resolve().parent for path in found} == {installed.libraries.resolve()}
