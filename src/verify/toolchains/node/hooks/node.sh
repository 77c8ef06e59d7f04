#!/bin/sh
# Stands first in PATH as `node`, and adds the hook here because scripts often set NODE_OPTIONS themselves.
case $NODE_OPTIONS in
  *"$BELAY_HOOK"*) ;;
  *) export NODE_OPTIONS="$BELAY_HOOK $NODE_OPTIONS" ;;
esac

# The hook would have to start Node a second time to give `node --test` its reporter, so the plain case is done here.
case "$BELAY_RUNNER$1 $* $NODE_OPTIONS" in
  *--test-reporter*) ;;
  '--test '*)
    if [ -n "$BELAY_HOOK" ]; then
      export BELAY_RUNNER=1
      set -- "--test-reporter=${0%/bin/*}/node-test.cjs" --test-reporter-destination=stdout \
        --test-reporter=spec --test-reporter-destination=stdout "$@"
    fi
    ;;
esac

# Only what comes later in PATH, since an earlier `node` may be another wrapper that leads back here.
set -f
IFS=:
later=${PATH##*"${0%/*}":}
for folder in $later; do
  [ -x "$folder/node" ] && exec "$folder/node" "$@"
done
echo 'node: not found' >&2
exit 127
