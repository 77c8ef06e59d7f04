# Runs nix on a store in the checkout, since the machine's daemon would build outside the sandbox.
export NIX_CONFIG='experimental-features = nix-command flakes
build-users-group =
warn-dirty = false'
export NIX_REMOTE="${0%/*}/root" XDG_CACHE_HOME="${0%/*}/root/cache"
# Nix makes its folders read-only, which would keep the checkout from being removed.
trap 'find "${0%/*}/root" -type d ! -perm -200 -exec chmod u+w {} +' EXIT
if [ "$(id -u)" = 0 ]; then
  # Confined root cannot mount a store at /nix. One at another path works, but no binary cache serves it.
  store=$(mktemp -d)
  trap 'chmod -R u+w "$store"; rm -rf "$store"' EXIT
  NIX_REMOTE="local?store=$store/store&state=$store/state&log=$store/log"
  XDG_CACHE_HOME=$store/cache
  NIX_CONFIG="$NIX_CONFIG
sandbox = false"
fi
nix "$@"
