#compdef querist
_querist() {
  local -a found=(${(f)"$($words[1] completions -- next "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _querist ]]; then _querist; else compdef _querist querist; fi
