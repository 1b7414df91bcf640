_querist() {
  mapfile -t COMPREPLY < <("$1" completions -- next "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _querist querist
