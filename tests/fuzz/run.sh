#!/usr/bin/env bash
# Builds the fuzz targets with clang, libFuzzer, ASan and UBSan, and runs those named, or all.
#
#   tests/fuzz/run.sh [--runs N | --seconds N] [--seed N] [--build DIR] [fuzz_NAME...]
#
# Each run starts from the seeds alone, so a count of runs (default: 20000) with one seed (default: 1) tries the same
# inputs each time. A finding is saved in DIR/findings; DIR/bin/fuzz_NAME FILE repeats it. fuzz_chain, which
# works through a whole store for each input, gets a tenth of the runs.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$root/build/fuzz
extent=-runs=20000
seed=1
while [[ ${1:-} == --* ]]; do
    case $1 in
    --runs) extent=-runs=${2:?} ;;
    --seconds) extent=-max_total_time=${2:?} ;;
    --seed) seed=${2:?} ;;
    --build) build=${2:?} ;;
    *) echo "usage: $0 [--runs N | --seconds N] [--seed N] [--build DIR] [fuzz_NAME...]" >&2 && exit 2 ;;
    esac
    shift 2
done

names=("$@")
if ((${#names[@]} == 0)); then
    mapfile -t names < <(find "$root/tests/fuzz" -name 'fuzz_*.c' -exec basename {} .c \; | sort)
fi

cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_C_FLAGS=-O1 -DCMAKE_C_COMPILER_LAUNCHER="$(command -v ccache || true)" -DROWTAP_TESTS=ON -DROWTAP_FUZZ=ON \
    -DROWTAP_SANITIZE=address,undefined >/dev/null
cmake --build "$build" -j "${ROWTAP_JOBS:-$(nproc)}" --target "${names[@]}" -- --quiet

mkdir -p "$build/findings"
status=0
for name in "${names[@]}"; do
    corpus=$build/corpus/$name
    rm -rf "$corpus"
    mkdir -p "$corpus"
    if [[ -d $root/tests/fuzz/seeds/$name ]]; then
        cp "$root/tests/fuzz/seeds/$name"/* "$corpus"
    fi
    own_extent=$extent
    if [[ $name == fuzz_chain && $extent == -runs=* ]]; then
        own_extent=-runs=$((${extent#-runs=} / 10))
    fi
    if ROWTAP_FUZZ_CORPUS=$corpus "$build/bin/$name" "$own_extent" -seed="$seed" -reload=0 -timeout=60 \
        -artifact_prefix="$build/findings/$name-" "$corpus" >"$build/$name.log" 2>&1; then
        echo "$name: $(grep DONE "$build/$name.log")"
    else
        tail -n 60 "$build/$name.log" >&2
        echo "$name: FAILED; the whole log is $build/$name.log" >&2
        status=1
    fi
done
exit $status
