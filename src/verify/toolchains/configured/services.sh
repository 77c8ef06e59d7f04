# Usage: serve FOLDER COMMAND READY. Starts a service, and waits until READY succeeds.
# It shares the check's sandbox, and so its loopback and its end.
serve() {
  SERVICE_DIR=$1 sh -c "$2" >"$1.log" 2>&1 &
  service=$!
  tries=600
  until SERVICE_DIR=$1 sh -c "$3" >"$1.ready" 2>&1; do
    # A command that starts a daemon has exited with 0, and the wait goes on.
    if [ $((tries -= 1)) = 0 ] || { ! kill -0 "$service" 2>/dev/null && ! wait "$service"; }; then
      printf 'The service `%s` did not become ready:\n' "$2"
      tail -n 20 "$1.log"
      cat "$1.ready"
      exit 126
    fi
    sleep 0.1
  done
}
