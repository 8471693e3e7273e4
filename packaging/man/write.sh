#!/usr/bin/env bash
# Writes a program's man page: its --help, that of each of its commands, and then PROGRAM.roff.
#
#   write.sh PROGRAM PAGE SUMMARY
set -euo pipefail

program=$1 page=$2 summary=$3
here=$(dirname "$0")
name=${program##*/}

commands() {
    awk '/COMMAND --help/ { listed = 1 } listed && /^  [a-z]/ && !seen[$1]++ { print $1 }'
}

{
    echo ".TH ${name^^} ${page##*.} \"\" \"$("$program" --version)\" \"dibs manual\""
    printf '.SH NAME\n%s \\- %s\n' "$name" "$summary"
    "$program" --help | awk -f "$here/help.awk"
    heading=$'.SH "EACH COMMAND"\n'
    for command in $("$program" --help | commands); do
        printf %s "$heading"
        heading=
        "$program" "$command" --help | awk -v of_command=1 -f "$here/help.awk"
    done
    cat "$here/$name.roff"
} >"$page.new"
mv "$page.new" "$page"
