#!/usr/bin/env bash
# Installs the packages, builds dibs, makes a store in ./data if there is none, serves it in the
# background and claims a first name. It returns with the daemon running, and is safe to run again.
set -euo pipefail
cd "$(dirname "$0")/.."

dibsd=$PWD/build/bin/dibsd
log=$PWD/build/dibsd.log

# The pid file counts only while its process is this dibsd.
daemon() {
    /sbin/start-stop-daemon --quiet --pidfile "$PWD/build/dibsd.pid" --exec "$dibsd" "$@"
}

stop() {
    [[ ! -x $dibsd ]] || daemon --stop --oknodo --retry TERM/60 --remove-pidfile
}

# Sets `address` once the daemon serves.
serve() {
    : >"$log"
    daemon --start --background --make-pidfile --chdir "$PWD" --output "$log" -- \
        serve --data data "$@"
    while sleep 0.2; do
        address=$(sed -n 's/^dibsd: ready on \([^ ]*[0-9]\).*/\1/p' "$log")
        [[ -z $address ]] || return 0
        daemon --status || break
    done
    cat "$log" >&2
    return 1
}

# A refusal (exit 1) is an answer too.
show() {
    printf '\n$ %s\n' "$*"
    "$@" || (($? == 1))
}

case ${1-} in
stop)
    stop
    exit
    ;;
"" | --listen* | --http* | --cpus* | --memory*) ;;
*)
    echo "usage: $0 [--listen HOST:PORT] [--http HOST:PORT] [--cpus 0,1] [--memory 1G]" >&2
    echo "       $0 stop" >&2
    exit 2
    ;;
esac

tools/install-packages.sh build
cmake -S . -B build
cmake --build build --parallel "$(nproc)" --target dibsd dibs

stop
[[ -e data/store.json ]] || "$dibsd" init --data data
serve "$@"

dibs=(build/bin/dibs --server "$address")
show "${dibs[@]}" claim Alice user-1
show "${dibs[@]}" claim ALICE user-2
show "${dibs[@]}" lookup alice

cat <<END

dibsd is serving ./data on $address, in the background.
  more commands   build/bin/dibs --help
  its log         build/dibsd.log
  to stop it      tools/quickstart.sh stop
END
