# shellcheck shell=bash
# Installs what the tests need beyond the build's own packages. tests/run.sh sources it, from the project's root.

source examples/packages.sh

export ROWTAP_TEST_SERVERS=${ROWTAP_TEST_SERVERS:-/var/tmp/rowtap-servers}

install_test_packages() {
    require_packages "${BUILD_PACKAGES[@]}" "${POSTGRES_PACKAGES[@]}" "${MARIADB_PACKAGES[@]}" \
        check dpkg-dev file g++ git groff-base locales make python3 python3-venv sqlite3
}

# Some releases keep libFuzzer apart from clang.
install_clang() {
    require_packages clang clang-format clang-tidy shellcheck
    if ! compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*" >/dev/null; then
        require_packages libclang-rt-dev
    fi
}

# The tests have Maven fetch Debezium's jars, which need Java 17, into the servers' folder.
install_java() {
    command -v mvn >/dev/null || require_packages maven
    command -v javac >/dev/null || require_packages default-jdk-headless
}

install_python() {
    local environment=$PWD/build/python
    if ! cmp -s tests/requirements.txt "$environment/requirements.txt"; then
        echo "Installing into build/python: $(xargs <tests/requirements.txt)"
        python3 -m venv --clear "$environment"
        "$environment/bin/pip" install --quiet --disable-pip-version-check -r tests/requirements.txt
        cp tests/requirements.txt "$environment"
    fi
    PATH=$environment/bin:$PATH
}

# What only the Python package's tests need. It follows install_python.
install_spark() {
    local environment=$PWD/build/python list=tests/integration/python/requirements.txt
    [[ -f $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ||
        require_packages python3-dev
    if ! cmp -s "$list" "$environment/spark-requirements.txt"; then
        echo "Installing into build/python: $(xargs <"$list")"
        "$environment/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$list"
        cp "$list" "$environment/spark-requirements.txt"
    fi
}

# install_server NAME: fails if the server is conda-forge's, is not there, and cannot be had.
install_server() {
    local folder packages
    case $1 in
    postgres | mariadb) return ;;
    postgres-*) folder=pg${1#*-} packages=("postgresql=${1#*-}") ;;
    mysql-8.4*) folder=mysql8.4 packages=(mysql-{server,client,devel}"=8.4") ;;
    mysql-*) folder=mysql${1#*-} packages=(mysql-{server,client}"=${1#*-}") ;;
    esac
    folder=$ROWTAP_TEST_SERVERS/$folder
    [[ -x $folder/bin/postgres || -x $folder/bin/mysqld ]] && return
    command -v micromamba >/dev/null || return 1

    echo "Installing into $folder: ${packages[*]}"
    # PostgreSQL may run as another user, who must be able to read it.
    (umask 022 && micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "${packages[@]}") && return
    rm -rf "$folder"
    return 1
}
