# Bash completion for collided. The program lists its own commands and flags.

_collided() {
  local current=$2 previous=$3 name values words=() kind=none command=()
  if ((COMP_CWORD > 1)); then
    command=("${COMP_WORDS[1]}")
  fi
  # Bash splits --flag=value at the equals sign.
  if [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  while IFS=$'\t' read -r name values _; do
    if [[ $name == "$previous" && $name == --* && $values != none ]]; then
      words=() kind=$values
      break
    elif [[ $name == - ]]; then
      [[ $kind != none && $kind != value ]] || kind=$values
    else
      words+=("$name")
    fi
  done < <("${1/#\~/$HOME}" "${command[@]}" --help=completion 2>/dev/null)

  if [[ ${#words[@]} -gt 0 && ($current == -* || $kind == none) ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${words[*]}" -- "$current")
  elif [[ $kind == file || $kind == directory ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -A "$kind" -- "$current")
  elif [[ $kind != value && $kind != none ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${kind//|/ }" -- "$current")
  fi
}

complete -F _collided collided
