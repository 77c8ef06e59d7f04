#!/bin/sh
# Stands first in PATH as pnpm, yarn or bun, and starts the release that the install used.
own=${0%/*}/..
tool=${0##*/}

# Without these, a package manager would download itself or install again, and checks have no network.
# They are set at every call, because pnpm empties them for the scripts that it runs.
export npm_config_manage_package_manager_versions=false npm_config_package_manager_strict=false pnpm_config_pm_on_fail=ignore
export npm_config_verify_deps_before_run=false pnpm_config_verify_deps_before_run=false
# One package whose tests fail must not keep those of the others from running.
[ "$tool" != pnpm ] || export npm_config_bail=false pnpm_config_bail=false
# Plug'n'Play would write its files into the tree.
export YARN_NODE_LINKER=node-modules YARN_INSTALL_STATE_PATH="$own/install-state.gz" YARN_ENABLE_TELEMETRY=0

[ ! -e "$own/committed.cjs" ] || exec node "$own/committed.cjs" "$@"
[ ! -e "$own/node_modules/.bin/$tool" ] || exec "$own/node_modules/.bin/$tool" "$@"
# Only what comes later in PATH, since an earlier one may be another wrapper that leads back here.
real=$(PATH=${PATH##*"${0%/*}":}; command -v "$tool") || { echo "$tool: not found" >&2; exit 127; }
exec "$real" "$@"
