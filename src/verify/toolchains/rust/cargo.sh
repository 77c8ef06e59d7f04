
without_artifacts() { grep -av '^{"reason":"'; }

# The subcommand is the first word that is neither a flag nor a flag's value.
subcommand=
previous=
for word; do
  case $previous in
    --color | --config | -Z) ;;
    *) case $word in [+-]*) ;; *) subcommand=${subcommand:-$word} ;; esac ;;
  esac
  case $word in --no-run | --list | --message-format* | --format*) exec "$real" "$@" ;; esac
  previous=$word
done
case $subcommand in test | t) ;; *) exec "$real" "$@" ;; esac

# Cargo's messages say which source each test program comes from. A quiet run would name no tests.
for word; do
  shift
  case $word in
    -q | --quiet) ;;
    "$subcommand") set -- "$@" "$word" --message-format=json-render-diagnostics && subcommand=-q ;;
    *) set -- "$@" "$word" ;;
  esac
done
export CARGO_TERM_QUIET=false
record without_artifacts "$@"
