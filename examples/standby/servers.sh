# shellcheck shell=bash
# The demo's three servers. They listen only on sockets in the folder $work.
# shellcheck disable=SC2154  # demo.sh and steps.sh set $work and $as_server

declare -A ports=([primary]=5432 [standby]=5433 [control]=5434) pids=()

uri() {
    echo "postgresql://demo@/postgres?host=$work&port=${ports[$1]}"
}

# sql SERVER STATEMENTS
sql() {
    psql -XAqt -v ON_ERROR_STOP=1 "$(uri "$1")" <<<"$2"
}

backrest() {
    "${as_server[@]}" pgbackrest --config="$work/pgbackrest.conf" --stanza=demo "$@"
}

start_server() {
    "${as_server[@]}" postgres -D "$work/$1" -p "${ports[$1]}" >>"$1.log" 2>&1 &
    pids[$1]=$!
    await "${pids[$1]}" sql "$1" "SELECT 1"
}

# Small segments make it cheap to finish one every second.
start_primary() {
    cat >pgbackrest.conf <<END
[global]
repo1-path=$work/repository
repo1-retention-full=1
repo1-bundle=y
lock-path=$work/locks
spool-path=$work/spool
log-level-file=off
compress-type=lz4
start-fast=y
[demo]
pg1-socket-path=$work
pg1-user=demo
END
    chmod 644 pgbackrest.conf
    quietly "${as_server[@]}" initdb -D primary -U demo -A trust -E UTF8 --locale=C --wal-segsize=1 --no-sync
    cat >>primary/postgresql.conf <<END
listen_addresses = ''
unix_socket_directories = '$work'
fsync = off
autovacuum = off
wal_level = logical
archive_mode = on
archive_timeout = 1
archive_command = 'pgbackrest --config=$work/pgbackrest.conf --stanza=demo --pg1-path=$work/primary archive-push %p'
END
    start_server primary
    quietly backrest stanza-create --pg1-path="$work/primary"
}

# start_standby NAME RESTORE_COMMAND
start_standby() {
    quietly backrest restore --pg1-path="$work/$1" --type=standby --archive-mode=off
    cat >>"$1/postgresql.auto.conf" <<END
restore_command = '${2//\'/\'\'}'
recovery_prefetch = off
wal_retrieve_retry_interval = '500ms'
END
    start_server "$1"
}

# end NAME SIGNAL
end() {
    kill "-$2" "${pids[$1]}"
    wait "${pids[$1]}" 2>/dev/null || true
    unset "pids[$1]"
}

clean_up() {
    local pid
    touch "$work/stop"
    {
        for pid in $(jobs -rp); do
            if [[ " ${pids[primary]:-} ${pids[standby]:-} ${pids[control]:-} " == *" $pid "* ]]; then
                kill -QUIT "$pid" || true
            else
                kill -KILL "$pid" || true
            fi
        done
        wait
    } 2>/dev/null
    rm -rf "$work"
}
