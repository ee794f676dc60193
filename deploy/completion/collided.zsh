#compdef collided
# Zsh completion for collided. The program lists its own commands and flags.

local name values help action program=${~words[1]}
local -a specs

if (( CURRENT == 2 )); then
  $program --help=completion 2>/dev/null | while IFS=$'\t' read -r name values help; do
    specs+=("$name:$help")
  done
  _describe command specs
  return
fi

$program $words[2] --help=completion 2>/dev/null | while IFS=$'\t' read -r name values help; do
  case $values in
    file) action=_files ;;
    directory) action='_files -/' ;;
    value | none) action=' ' ;;
    *) action="(${values//|/ })" ;;
  esac
  help=${${${help%%. *}%.}//[\[\]:]/}
  if [[ $name == - ]]; then
    specs+=(":${help}:$action")
  elif [[ $values == none ]]; then
    specs+=("${name}[$help]")
  else
    specs+=("${name}=[$help]:value:$action")
  fi
done
shift words
(( CURRENT-- ))
_arguments $specs
