# shellcheck shell=bash
# Completion for dibs, dibsd and dibs-bench. It reads their --help, so it knows what they know.

# The options in a help, a line each, with the name of its value if it has one: "--ttl TIME".
_dibs_options() {
    sed -nE 's/^ {2,6}((-.), )?(--[a-z-]+)([ =]([^ ]+))?.*/\3 \5\n\2 \5/p' | grep '^-'
}

# The words that can follow a command's name in a help, or with no name the commands.
_dibs_commands() {
    sed -nE "s/^  ${1:+$1 }([a-z][a-z-]*)( .*|\$)/\\1/p"
}

_dibs_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2" | sort -u)
}

# `kind` is the name of an option's value. A path is left to the shell.
_dibs_offer_value() {
    local kind=$1 typed=$2
    case $kind in
    *FILE | *DIR | *PATH | BACKUP) ;;
    *\|*) _dibs_offer "$(tr '|' '\n' <<<"$kind" | grep '^[a-z]')" "$typed" ;;&
    *) compopt +o default 2>/dev/null ;;
    esac
}

_dibs() {
    local program=$1 typed=$2 previous=$3 help word command='' before='' options kind
    COMPREPLY=()
    help=$("$program" --help 2>/dev/null) || return
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $before != = ]] && _dibs_commands '' <<<"$help" | grep -qxF -- "$word" &&
            ! _dibs_options <<<"$help" | grep -q -- "^$before ."; then
            command=$word
            break
        fi
        before=$word
    done

    options=$("$program" ${command:+"$command"} --help 2>/dev/null | _dibs_options)
    # Bash splits --name=value into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    kind=$(awk -v name="$previous" '$1 == name { print $2; exit }' <<<"$options")
    if [[ -n $kind ]]; then
        _dibs_offer_value "$kind" "$typed"
    elif [[ $typed == -* ]]; then
        _dibs_offer "$(grep -o '^--[^ ]*' <<<"$options")" "$typed"
    elif [[ -z $command || $previous == "$command" ]]; then
        _dibs_offer "$(_dibs_commands "$command" <<<"$help")" "$typed"
    fi
}

complete -o default -F _dibs dibs dibsd dibs-bench
