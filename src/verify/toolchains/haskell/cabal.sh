#!/bin/sh
# Stands in for cabal, to have each test suite started through suite.sh.
PATH=$(printf %s "$PATH" | tr : '\n' | grep -Fxv "${BELAY_CABAL%/*}" | paste -sd : -)
for word; do
  shift
  set -- "$@" "$word"
  case $word in test | v2-test | new-test) [ -n "$found" ] || set -- "$@" "--test-wrapper=${BELAY_CABAL%/*/*}/suite.sh" ;; esac
  case $word in -*) ;; *) found=yes ;; esac
done
exec cabal "$@"
