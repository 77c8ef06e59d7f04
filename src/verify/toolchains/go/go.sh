
# Turns events back into the text that `go test` prints.
as_text() {
  awk -v verbose="$verbose" '
    !/^\{"/ { print; next }
    !match($0, /"Output":"([^"\\]|\\.)*"/) { next }
    { text = substr($0, RSTART + 10, RLENGTH - 11) }
    !verbose && text ~ /^ *(=== [A-Z]+ |--- (PASS|SKIP): |PASS\\n$)/ { next }
    {
      gsub(/\\\\/, "\001", text); gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\"/, "\"", text)
      gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text); gsub(/\001/, "\\", text)
      printf "%s", text
    }'
}

# -C must be the first flag, so it cannot follow -json.
if [ "$1" = -C ] && [ "$3" = test ]; then cd "$2" && shift 2 || exit; fi
[ "$1" = test ] || exec "$real" "$@"
shift
case $1 in
  -C) cd "$2" && shift 2 || exit ;;
  -C=*) cd "${1#-C=}" && shift || exit ;;
esac

shown=as_text
verbose=
for word; do
  case $word in
    -c | -n | -list | -list=*) exec "$real" test "$@" ;;
    -json | --json | -json=true) shown=cat ;;
    -v | --v | -v=true) verbose=1 ;;
  esac
done
record $shown test -json "$@"
