# shellcheck shell=bash
# What the demos share. They source this file from the project's root, and keep their own files in the folder $work.
# shellcheck disable=SC2154  # the demo sets $work

source examples/packages.sh
root=$PWD

say() {
    printf '\n== %s\n' "$*"
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    "$@" >"$work/step.txt" 2>&1 || { cat "$work/step.txt" >&2 && return 1; }
}

# await PID COMMAND...: waits until the command succeeds, and fails if that process ends first.
await() {
    local deadline=$((SECONDS + 120))
    until "${@:2}" >/dev/null 2>&1; do
        if ! kill -0 "$1" 2>/dev/null || ((SECONDS > deadline)); then
            echo "Gave up waiting for: ${*:2}" >&2 && tail -n 20 "$work"/*.log >&2 && return 1
        fi
        sleep 0.05
    done
}

# Sets ROWTAP, unless it names a command already.
build_rowtap() {
    [[ -z $ROWTAP ]] || return 0
    require_packages "${BUILD_PACKAGES[@]}"
    say "Building rowtap in build/demo"
    quietly cmake -S . -B build/demo -G Ninja
    quietly cmake --build build/demo --target rowtap-command
    ROWTAP=$PWD/build/demo/bin/rowtap
}

# Sets as_server to the words that run a command as the server's account, which is nobody in place of root.
# shellcheck disable=SC2034  # for the demo
enter_work_folder() {
    cd "$work" || return
    as_server=()
    if ((EUID == 0)); then
        chown nobody .
        as_server=(setpriv --reuid=nobody "--regid=$(id -g nobody)" --clear-groups)
    fi
}

# Prints the tables that events.jsonl amounts to.
replay() {
    awk -f "$root/examples/replay.awk" events.jsonl | LC_ALL=C sort
}
