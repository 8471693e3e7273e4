#!/usr/bin/env bash
# Installs what dibs needs on Debian 12, as root or through sudo. It asks for neither when nothing
# is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

build=(
    build-essential cmake pkg-config libbenchmark-dev libcmocka-dev libicu-dev libjansson-dev
    libcsv-dev libmimalloc-dev librocksdb-dev liburing-dev libxxhash-dev
    libinih-dev libmicrohttpd-dev libssl-dev libsystemd-dev
)
test=(
    bzip2 e2fsprogs libfaketime mount python3-pytest python3-redis python3-seccomp python3-xxhash
    openssl redis-tools rocksdb-tools unicode-data wamerican-insane wpolish wukrainian
    chromium libxml2 postgresql-client-15 python3-psycopg2 groff-base systemd
)
lint=(clang-format clang-tidy git mypy shellcheck)

# A Node.js from elsewhere brings its own npm, and its package conflicts with Debian's.
command -v npm >/dev/null || test+=(npm)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends --no-remove "${missing[@]}"
}

# Takes files out of a package whose installation would start a server: PACKAGE FOLDER TAR-ARGUMENTS.
unpack() (
    mkdir -p "$2"
    cd "$2"
    apt-get download -qq "$1" || { as_root apt-get update -qq && apt-get download -qq "$1"; }
    dpkg-deb --fsys-tarfile "$1"_*.deb | tar -x "${@:3}"
    rm "$1"_*.deb
)

case ${1-} in
build)
    install_missing "${build[@]}"
    ;;
test)
    install_missing ca-certificates "${build[@]}" "${test[@]}"
    [[ -x build-promtool/promtool ]] || command -v promtool >/dev/null ||
        unpack prometheus build-promtool --strip-components=3 ./usr/bin/promtool
    [[ -d build-postgresql/usr || -x /usr/lib/postgresql/15/bin/postgres ]] ||
        unpack postgresql-15 build-postgresql ./usr/lib/postgresql ./usr/share/postgresql
    (cd tests/e2e/node && npm ci)
    ;;
lint)
    install_missing "${build[@]}" "${lint[@]}"
    ;;
*)
    echo "usage: $0 build|test|lint" >&2
    exit 2
    ;;
esac
