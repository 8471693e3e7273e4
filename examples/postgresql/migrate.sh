#!/usr/bin/env bash
# Moves a table's names from a PostgreSQL unique index to dibs while the application runs, as
# docs/import.md explains. It is safe to run again, but only one may run at a time.
#
#   examples/postgresql/migrate.sh HOST:PORT NAMESPACE [OPTION-OF-DIBS...]
#
# psql finds the database by PGHOST, PGDATABASE and the like. Options may not hold spaces.
set -euo pipefail
server=${1?usage: migrate.sh HOST:PORT NAMESPACE}
namespace=${2?usage: migrate.sh HOST:PORT NAMESPACE}
options=(--server "$server" -n "$namespace" "${@:3}")
export DIBS_OPTIONS=${options[*]}
here=$(dirname "$0")

sql() {
    psql --no-psqlrc --quiet --tuples-only --no-align -v ON_ERROR_STOP=1 "$@"
}

reconcile() {
    sql -v everything=false -v switch=false "$@" -f "$here/reconcile.sql"
}

sql -f "$here/prepare.sql"
dibs_decides=$(sql -c 'TABLE dibs_switch')
if [[ $dibs_decides == f ]]; then
    dibs "${options[@]}" close
    reconcile -v everything=true
    # Each pass takes less time than the last, and so leaves less for the one that holds writes back.
    for _ in 1 2 3; do reconcile; done
    reconcile -v switch=true
fi
dibs "${options[@]}" open
