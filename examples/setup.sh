#!/usr/bin/env bash
# Makes the namespaces that the signup programs use. It is safe to run again.
#
#   examples/setup.sh HOST:PORT
set -euo pipefail
server=${1?usage: setup.sh HOST:PORT}

dibs --server "$server" namespace create users --preset username --cool-down 30d
dibs --server "$server" namespace create emails --preset email
