# Fills GOCACHE with the packages named in the arguments, by way of a test that imports them and is never run.

# compile TEMPLATE PACKAGES...: for those that exist here and that the template prints.
compile() {
  template=$1
  shift
  mkdir -p belay_warm
  {
    echo 'package warm'
    go list -e -f "{{if not (or .Error .DepsErrors (eq .Name \"main\"))}}$template{{end}}" "$@" |
      grep -Ev '(^|/)(internal|vendor)(/|$)' | sed 's/.*/import _ "&"/'
  } > belay_warm/warm_test.go
  # Nothing needs the program, so the linker only prints its version.
  go test -ldflags=-V -exec true ./belay_warm
}

# The standard library is compiled once for all projects.
(export GOCACHE="$STANDARD"; compile '{{if .Standard}}{{.ImportPath}}{{end}}' -deps "$@")
mkdir -p "$GOCACHE"
cp -R "$STANDARD/." "$GOCACHE"
compile '{{.ImportPath}}' "$@"
