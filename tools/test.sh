#!/usr/bin/env bash
# Installs the packages, builds dibs and runs all of its tests.
#
#   tools/test.sh [BUILD-FOLDER [CMAKE-OPTION...]]
set -euo pipefail
cd "$(dirname "$0")/.."

build=${1-build}
if [[ $build == -* ]]; then
    echo "usage: $0 [BUILD-FOLDER [CMAKE-OPTION...]]" >&2
    exit 2
fi

tools/install-packages.sh test
cmake -S . -B "$build" -DBUILD_TESTING=ON "${@:2}"
cmake --build "$build" --parallel "$(nproc)"
# One more than the CPUs, since one test mostly waits.
ctest --test-dir "$build" --parallel "$(($(nproc) + 1))" --output-on-failure --no-tests=error
