#!/bin/sh
# Installs or updates Belay: sh install.sh [GIT_URL [BRANCH]]. See docs/install.md.
# All of it is in functions, so that a download that breaks off runs nothing.
set -eu

fail() {
  printf 'belay: %s\n' "$*" >&2
  exit 1
}

# Sets url and branch: as given, else as the last time, else the clone that this script lies in or is run from.
choose_source() {
  url=${1:-} branch=${2:-}
  if [ -z "$url" ] && [ -f "$root/source" ]; then
    { read -r url && read -r branch; } <"$root/source"
  elif [ -z "$url" ] && grep -qs '"name": "belay-harness"' "$(dirname "$0")/package.json"; then
    url=$(dirname "$0")
  fi
  [ -n "$url" ] || fail "Name Belay's git repository: sh install.sh URL, or ... | sh -s -- URL"
  [ ! -d "$url" ] || url=file://$(cd "$url" && pwd)
}

# Runs an npm command in a folder, with the packages' scripts off.
npm_in() {
  (cd "$1" && npm "$2" --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error) ||
    fail "npm could not install the dependencies. Nothing was changed."
}

# Makes of a clone what a tarball holds, which needs few of the clone's packages.
build() {
  npm_in "$1" ci
  node "$1/bin/pack.js" "$2" || fail "This version cannot be bundled. Nothing was changed."
  mkdir -p "$2/${recipe%/*}"
  for file in install.sh package-lock.json "$recipe"; do cp "$1/$file" "$2/$file"; done
  npm_in "$2" install
  node "$2/bin/belay.js" --version >/dev/null || fail "This version does not start. Nothing was changed."
}

# Each version has a folder of its own and is linked last, so a failed update leaves the old one working.
install_version() {
  mkdir -p "$root/versions" "$root/bin"
  draft=$(mktemp -d "$root/versions/draft-XXXXXX")
  trap 'rm -rf "$draft"' EXIT
  trap 'exit 130' INT TERM
  git clone --quiet --depth 1 ${branch:+--branch "$branch"} -- "$url" "$draft/source" ||
    fail "Cannot clone it. Check the URL and the branch."
  commit=$(git -C "$draft/source" rev-parse HEAD)
  if [ ! -d "$root/versions/$commit" ]; then
    build "$draft/source" "$draft/ready"
    mv "$draft/ready" "$root/versions/$commit"
  fi
  printf '%s\n%s\n' "$url" "$branch" >"$root/source"
  ln -sfn "../versions/$commit/bin/belay.js" "$root/bin/belay"
}

# The version before stays, since a daemon may still be running it.
remove_older() {
  for version in "$root"/versions/*; do
    case ${version##*/} in
      "$commit" | "$before" | draft-*) ;;
      *) rm -rf "$version" ;;
    esac
  done
}

add_to_path() {
  quoted=\'$(printf %s "$root/bin" | sed "s/'/'\\\\''/g")\'
  line="export PATH=$quoted:\"\$PATH\""
  case ${SHELL:-} in
    */zsh) rc=${ZDOTDIR:-$HOME}/.zshrc ;;
    */bash) if [ "$(uname)" = Darwin ]; then rc=$HOME/.bash_profile; else rc=$HOME/.bashrc; fi ;;
    */fish) rc=$config_home/fish/config.fish line="set -gx PATH $quoted \$PATH" ;;
    *) rc=$HOME/.profile ;;
  esac
  grep -qsF "$line" "$rc" && return
  [ ! -s "$rc" ] || [ -z "$(tail -c 1 "$rc")" ] || newline='\n'
  if mkdir -p "$(dirname "$rc")" && printf "${newline:-}%s # added by Belay\n" "$line" >>"$rc"; then
    printf '%s\n' "$rc" >>"$root/profiles"
    printf 'Added it to PATH in %s. Open a new shell, or run: %s\n' "$rc" "$line"
  else
    printf 'Add it to PATH yourself: %s\n' "$line"
  fi
}

seed_env() {
  [ ! -e "$config_home/belay/.env" ] || return 0
  mkdir -p "$config_home/belay"
  umask 077
  cat >"$config_home/belay/.env" <<END
# Belay reads these where the environment lacks them.
# ANTHROPIC_API_KEY=
# OPENAI_API_KEY=
# CLAUDE_CODE_OAUTH_TOKEN=
# GITHUB_TOKEN=
# NTFY_URL=
END
  printf 'Keys go in %s. Then run: belay self doctor\n' "$config_home/belay/.env"
}

main() {
  for program in git node npm; do
    command -v "$program" >/dev/null || fail "Installing Belay needs $program, and it is not on PATH."
  done
  root=${BELAY_INSTALL_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/belay}
  case $root in /*) ;; *) root=$PWD/$root ;; esac
  config_home=${XDG_CONFIG_HOME:-$HOME/.config}
  recipe=src/sandbox/container/Containerfile
  before=$(readlink "$root/bin/belay" | cut -d/ -f3)

  choose_source "$@"
  install_version
  if [ "$commit" = "$before" ]; then
    printf 'Belay is up to date at %.12s, in %s.\n' "$commit" "$root"
  else
    printf 'Installed Belay %.12s in %s.\n' "$commit" "$root"
    remove_older
  fi
  if [ -n "$before" ] && ! cmp -s "$root/versions/$before/$recipe" "$root/versions/$commit/$recipe"; then
    echo "The sandbox image has changed. If you use a container, rebuild it: belay build-image"
  fi
  add_to_path
  seed_env
}

main "$@" </dev/null
