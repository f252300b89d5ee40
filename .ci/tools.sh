# shellcheck shell=bash
# Sourced by the scripts that need other programs.

# Installs pinned packages into target/NAME-tools, unless they are there, and puts them on the PATH.
# Usage: use_tools NAME "CONDA PACKAGES" ["PYPI PACKAGES" ["NPM PACKAGES"]]
use_tools() {
  local tools="$PWD/target/$1-tools" conda pypi npm
  read -ra conda <<<"$2"
  read -ra pypi <<<"${3:-}"
  read -ra npm <<<"${4:-}"
  PATH="$tools/conda/bin:$tools/python/bin:$PATH"
  [ "$(cat "$tools/pins" 2>/dev/null)" != "$*" ] || return 0
  rm -rf "$tools"
  micromamba create -q -y -p "$tools/conda" -c conda-forge "${conda[@]}"
  if [ ${#pypi[@]} != 0 ]; then
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install -q --no-compile --disable-pip-version-check "${pypi[@]}"
  fi
  [ ${#npm[@]} = 0 ] || npm install --silent --ignore-scripts --prefix "$tools" "${npm[@]}"
  echo "$*" >"$tools/pins"
}

# Installs Debian's packages if one of the programs is missing. Usage: use_debian "PROGRAMS" PACKAGE...
use_debian() {
  local program as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  for program in $1; do
    command -v "$program" >/dev/null && continue
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${@:2}"
    return
  done
}
