#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests against throw-away servers on loopback.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/support/install.sh
source tests/support/stages.sh
source examples/standby/programs.sh

QUICK_SERVERS=(mysql-8.4 mariadb postgres)
MAIN_SERVERS=(postgres-18 mysql-8.4 mariadb)
SANITIZED_SERVERS=(postgres-18 mysql-8.4)
OTHER_SERVERS=(postgres mysql-8.4-nogtid mysql-8.0 mysql-9 mariadb-11.8 postgres-14 postgres-16 postgres-19)
MATRIX_SERVERS=("${MAIN_SERVERS[@]}" postgres mysql-8.4-nogtid)
QUICK_SUITES=(quick unit)
FULL_SUITES=(address integration standby versions kafka spark python peers lint fuzz thread client soak abi unit coverage bench)
RELEASE_SUITES=(migrations matrix "${FULL_SUITES[@]}")

usage() {
    cat <<END
usage: tests/run.sh [--full | --release] [SUITE...] [-- ARGUMENT...]

With no suite it runs quick and unit. --full runs every test at least once, as CI does, and makes warnings errors.
--release adds matrix and migrations, and runs everything at its full size, which takes hours.

  unit         the C tests, which need no server
  quick        a short pass on ${QUICK_SERVERS[*]}, and the tests that need no server
  SERVER       all tests on one of ${MAIN_SERVERS[*]} ${OTHER_SERVERS[*]}
  address      under ASan and UBSan: the C tests, all tests on ${SANITIZED_SERVERS[*]}, and a short pass on MariaDB and Kafka
  integration  all tests on mariadb, those that need no server, and those that address leaves out
  versions     a short pass on each other server, with the tests that are only for it
  matrix       all tests on ${MATRIX_SERVERS[*]}
  migrations   10,000 generated migrations on each of ${MAIN_SERVERS[*]}
  client       a short pass with Oracle's MySQL client library
  python       the Python package: mypy, its tests and its wheel
  spark        the Spark source, on a cluster of two executors
  kafka        the Kafka target, on a real broker and beside Debezium in Kafka Connect
  peers        the comparison with the real Debezium
  standby      capture from a standby, wal-gate and wal-hold, on postgres-16 and postgres-18
  thread       the C tests and a short pass under TSan
  fuzz         each fuzzer, briefly, from a fixed seed
  abi          the libraries, names and stored formats against what was released; -- --freeze makes a new baseline
  lint         clang-format, clang-tidy, shellcheck, ruff, and the linters of Rust and Go
  soak         30 minutes of writes, DDL, kills and restarts on each of ${MAIN_SERVERS[*]}; a few seconds under --full
  coverage     the lines that the C tests and all tests on ${MAIN_SERVERS[*]} reach; under --full, the C tests alone
  bench        the benchmark, at a tiny size

Arguments after -- go to pytest (-k NAME, --slow), or for bench alone to the benchmark (--rows 1000000).
END
}

# build NAME CMAKE_OPTION...: into build/NAME, once. It takes every core, so it waits for the stages before it.
build() {
    if [[ ! -f $logs/build-$1.log ]]; then
        wait_for_stages
        stage "build-$1" configure_and_compile "$@"
        wait_for_stages
    fi
    has_passed "build-$1"
}

configure_and_compile() {
    cmake -S . -B "build/$1" -G Ninja -DROWTAP_TESTS=ON -DROWTAP_WERROR="$werror" "${@:2}"
    cmake --build "build/$1" --parallel "$slots"
}

sanitized=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG="-O1 -g1")
export UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1

# Makes the build that a suite needs. The fuzzers' script makes its own.
build_for() {
    case $1 in
    address) build address "${sanitized[@]}" -DROWTAP_SANITIZE=address,undefined ;;
    thread) build thread "${sanitized[@]}" -DROWTAP_SANITIZE=thread ;;
    fuzz) ;;
    coverage)
        build coverage -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=clang -DROWTAP_COVERAGE=ON &&
            rm -rf build/coverage/profiles
        ;;
    abi)
        build_for unit &&
            build abi -DCMAKE_BUILD_TYPE=Debug -DROWTAP_TESTS=OFF -DROWTAP_COMMAND=OFF -DROWTAP_INSTALL=OFF
        ;;
    bench) # Assertions would be timed too, so only the full run, which measures nothing, reuses the tests' build.
        if [[ $werror == ON ]]; then
            build_for unit
        else
            bench_build=bench
            build bench -DCMAKE_BUILD_TYPE=Release -DROWTAP_PYTHON=ON -DROWTAP_ASSERTIONS=OFF
        fi
        ;;
    client)
        has_server client mysql-8.4 &&
            build client -DCMAKE_BUILD_TYPE=Debug -DROWTAP_MYSQL_PREFIX="$ROWTAP_TEST_SERVERS/mysql8.4"
        ;;
    *) build plain -DCMAKE_BUILD_TYPE=Release -DROWTAP_PYTHON="$python" ;;
    esac
}

has_server() {
    install_server "$2" && return
    skip_stage "$1" "needs $2, which takes micromamba, or for the newest a Debian mirror"
    return 1
}

run_ctest() {
    ctest --test-dir "build/$1" --output-on-failure --no-tests=error --timeout 600 --output-junit "$REPORT"
}

# Servers sync their files all the time, which costs nothing in memory. Programs are built and run there too. The tests
# at full size need more than 10 GB, so they use the disk.
scratch=${TMPDIR:-/tmp}
if [[ -z ${TMPDIR:-} && -w /dev/shm && $(findmnt -no OPTIONS /dev/shm) != *noexec* ]] &&
    (($(df -k --output=avail /dev/shm | tail -n 1) > 8 << 20)); then
    scratch=/dev/shm
fi

# The stages share compiled Python, whatever PYTHONDONTWRITEBYTECODE says. A filter from the command line may leave one
# server with no test, which pytest reports as 5. Slow tests would be far slower under a sanitizer.
run_pytest() {
    local sizes=() scratch=$scratch
    [[ $tier != release ]] || scratch=${TMPDIR:-/tmp}
    [[ $1 != plain || $tier == quick ]] || sizes+=(--slow)
    [[ $1 != plain || $tier != release ]] || sizes+=(--full-size)
    TMPDIR=$scratch python3 -E -X pycache_prefix="$PWD/build/pycache" "$(command -v pytest)" tests/integration \
        --build "build/$1" --quiet --tb=short --durations=10 --junit-xml "$REPORT" "${sizes[@]}" "${@:2}" \
        "${arguments[@]}" ||
        (($? == 5 && ${#arguments[@]}))
}

# on_servers SUITE BUILD MARKERS SERVER...
on_servers() {
    local server
    for server in "${@:4}"; do
        if has_server "$1-$server" "$server"; then
            stage "$1-$server" run_pytest "$2" --servers "$server" -m "$3"
        fi
    done
}

# on_demand MARKER SERVER...: the tests that run only when asked for by that marker.
on_demand() {
    local server
    for server in "${@:2}"; do
        if has_server "$1-$server" "$server"; then
            stage "$1-$server" run_pytest plain --servers "$server" -m "$1" -rP
        fi
    done
}

start_soak() {
    if [[ $tier == full ]]; then
        stage soak run_pytest plain --servers postgres -m soak --minutes 0.2
    else
        on_demand soak "${MAIN_SERVERS[@]}"
    fi
}

start_migrations() {
    local server
    for server in "${MAIN_SERVERS[@]}"; do
        if has_server "migrations-$server" "$server"; then
            stage "migrations-$server" run_pytest plain --servers "$server" -k random_migrations_leave_an_exact_copy \
                --migrations 10000 --timeout 0 -rP
        fi
    done
}

start_coverage() {
    stage coverage-unit run_ctest coverage
    [[ $tier != full ]] || return 0
    on_servers coverage coverage "not serverless and not unsanitized" "${MAIN_SERVERS[@]}"
    on_servers coverage coverage "home and not unsanitized" postgres
    stage coverage-serverless run_pytest coverage -m "serverless and not unsanitized"
    stage coverage-kafka run_pytest coverage --servers postgres-18 -m kafka
}

run_standby() {
    run_pytest plain --servers postgres-16,postgres-18 -m standby
}

# One stage, so that both servers share a Spark session.
start_spark() {
    if has_server spark postgres-18 && has_server spark mysql-8.4; then
        stage spark run_pytest plain --servers postgres-18,mysql-8.4 -m spark
    fi
}

# One stage, so that both servers share a broker.
start_kafka() {
    if has_server kafka postgres-18 && has_server kafka mysql-8.4; then
        stage kafka run_pytest plain --servers postgres-18,mysql-8.4 -m kafka
    fi
}

run_mypy() {
    MYPYPATH=lib/python mypy --config-file lib/python/pyproject.toml --cache-dir build/mypy
}

run_bench() {
    pytest tests/bench --quiet --tb=short -p no:cacheprovider --junit-xml "$REPORT" &&
        python3 tests/bench --build "build/$bench_build" --rows 5000 --runs 1 "${arguments[@]}"
}

run_abi() {
    pytest tests/abi --quiet --tb=short --junit-xml "$REPORT" "${arguments[@]}" || (($? == 5 && ${#arguments[@]}))
}

start_suite() {
    case $1 in
    unit) stage unit run_ctest plain ;;
    quick)
        on_servers quick plain smoke "${QUICK_SERVERS[@]}"
        stage quick-serverless run_pytest plain -m serverless --ignore tests/integration/install
        ;;
    integration)
        on_servers integration plain "not serverless" mariadb
        on_servers integration plain "(slow or unsanitized) and not serverless" "${SANITIZED_SERVERS[@]}"
        stage serverless run_pytest plain -m serverless
        ;;
    versions) # the tests of upgrades start from these two
        if has_server versions postgres-18 && has_server versions mysql-8.4; then
            on_servers versions plain "smoke or home" "${OTHER_SERVERS[@]}"
        fi
        ;;
    matrix) on_servers matrix plain "not serverless" "${MATRIX_SERVERS[@]}" ;;
    migrations) start_migrations ;;
    peers) on_demand peer mysql-8.4 postgres-18 ;;
    standby)
        if has_server standby postgres-16 && has_server standby postgres-18; then stage standby run_standby; fi
        ;;
    python) on_demand python postgres-18 mysql-8.4 && stage mypy run_mypy ;;
    spark) start_spark ;;
    kafka) start_kafka ;;
    soak) start_soak ;;
    coverage) start_coverage ;;
    client) on_servers client client smoke mysql-8.4 mariadb ;;
    address)
        on_servers address address "not serverless" "${SANITIZED_SERVERS[@]}"
        on_servers address address "smoke or serverless" mariadb
        if has_server address-kafka postgres-18; then
            stage address-kafka run_pytest address --servers postgres-18 -m "kafka and smoke"
        fi
        stage address-unit run_ctest address
        ;;
    thread)
        on_servers thread thread smoke mysql-8.4-nogtid mariadb postgres
        stage thread-unit run_ctest thread
        ;;
    fuzz) stage fuzz tests/fuzz/run.sh ;;
    abi) stage abi run_abi ;;
    lint) stage lint tests/lint.sh --build build/plain ;;
    bench) if has_server bench postgres-18 && has_server bench mysql-8.4; then stage bench run_bench; fi ;;
    *) on_servers all plain "not serverless" "$1" ;;
    esac
}

tier=quick werror=OFF python=OFF bench_build=plain suites=() arguments=()
while (($#)); do
    case $1 in
    --full | --release) tier=${1#--} werror=ON ;;
    --) arguments=("${@:2}") && break ;;
    -h | --help) usage && exit ;;
    *)
        if [[ " quick ${RELEASE_SUITES[*]} ${MAIN_SERVERS[*]} ${OTHER_SERVERS[*]} " != *" $1 "* ]]; then
            echo "There is no suite named $1." >&2 && usage >&2 && exit 2
        fi
        suites+=("$1")
        ;;
    esac
    shift
done
is_whole=$((${#suites[@]} + ${#arguments[@]} == 0))
if ((${#suites[@]} == 0)); then
    case $tier in
    quick) suites=("${QUICK_SUITES[@]}") ;;
    full) suites=("${FULL_SUITES[@]}") ;;
    release) suites=("${RELEASE_SUITES[@]}") ;;
    esac
fi

install_test_packages
if [[ " ${suites[*]} " =~ \ (lint|fuzz)\  ]]; then install_clang; fi
if [[ " ${suites[*]} " =~ \ (lint|integration|versions|matrix|postgres)\  ]]; then install_rust_and_go; fi
if [[ " ${suites[*]} " == *" coverage "* ]]; then install_coverage; fi
if [[ " ${suites[*]} " == *" standby "* ]]; then install_pgbackrest; fi
if [[ " ${suites[*]} " =~ \ (peers|bench|spark|kafka|address|coverage)\  ]]; then install_java; fi
if [[ " ${suites[*]} " =~ \ abi\  ]]; then require_packages abigail-tools; fi
if [[ ${suites[*]} != unit ]]; then
    install_python
    install_promtool
fi
if [[ " ${suites[*]} " =~ \ (kafka|address|bench|coverage)\  ]]; then install_kafka; fi
if [[ " ${suites[*]} " =~ \ (python|spark|bench)\  ]]; then
    install_spark
    python=ON
fi

start_stages
built=()
for suite in "${suites[@]}"; do
    if build_for "$suite"; then built+=("$suite"); fi
done
for suite in "${built[@]}"; do
    start_suite "$suite"
done
wait_for_stages
if [[ " ${built[*]} " == *" coverage "* ]]; then python3 tests/coverage/report.py build/coverage; fi
if ((is_whole)) && [[ $tier != quick ]]; then
    stage every-test python3 tests/support/never_run.py "$logs"
fi
if [[ ${suites[*]} == bench ]] && has_passed bench; then cat "$logs/bench.log"; fi
finish_stages
