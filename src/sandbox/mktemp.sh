#!/bin/sh
# macOS's mktemp ignores TMPDIR unless it is given a whole template. Any other use of it is passed on as it is.
usual=${0%/*}/usual/mktemp flags= prefix=tmp
while getopts :dqut: option; do
  case $option in
    d | q | u) flags="$flags -$option" ;;
    t) prefix=$OPTARG ;;
    *) exec "$usual" "$@" ;;
  esac
done
[ "$OPTIND" -gt $# ] || exec "$usual" "$@"
exec "$usual" $flags "${TMPDIR:-/tmp}/$prefix.XXXXXXXXXX"
