# shellcheck shell=bash
# Completion for `git maka`, git-maka and maka-inspect. It reads their -h, so it knows what they know.

# Usage: __maka_complete <program> <index of its first argument>
__maka_complete() {
    local typed=${COMP_WORDS[COMP_CWORD]} before=("${COMP_WORDS[@]:$2:COMP_CWORD-$2}") command=() choices=() name
    while read -r name; do
        if [[ "${before[*]} " == "$name "* ]]; then
            read -ra command <<<"$name"
        elif ((${#before[@]} == 0)); then
            choices+=("${name% *}")
        elif [[ $name == "${before[*]} "* ]]; then
            choices+=("${name#* }")
        fi
    done < <("$1" -h | sed -nE '/^commands:$/,/^$/s/^  ([a-z-]+( [a-z-]+)?)  .*/\1/p')
    if [[ $typed == -* ]]; then
        mapfile -t choices < <("$1" "${command[@]}" -h | sed -nE 's/^  (-. \[ )?(--[a-z0-9-]+).*/\2/p')
    fi
    # With no reply, the shell completes a path.
    mapfile -t COMPREPLY < <(compgen -W "${choices[*]}" -- "$typed" | sort -u)
}

# Git's own completion calls this, and leaves the space after a word to it.
_git_maka() {
    local index=1
    while ((index < COMP_CWORD)) && [[ ${COMP_WORDS[index]} != maka ]]; do
        ((index += 1))
    done
    __maka_complete git-maka $((index + 1))
    COMPREPLY=("${COMPREPLY[@]/%/ }")
}

__maka_complete_program() {
    __maka_complete "$1" 1
}

complete -o default -F __maka_complete_program git-maka maka-inspect
