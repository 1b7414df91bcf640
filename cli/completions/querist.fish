function __querist_next
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] completions -- next $words[2..-1] "$current" 2>/dev/null; or true
end
complete -c querist -n 'count (__querist_next) >/dev/null' -f -a '(__querist_next)'
