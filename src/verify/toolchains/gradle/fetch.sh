# Fills GRADLE_USER_HOME for the build in this folder. WRAPPER is the command for its wrapper, if it has one.
home=$GRADLE_USER_HOME
gradle=${WRAPPER:-gradle}
if [ -n "$WRAPPER" ] && ! said=$($WRAPPER --version 2>&1); then
  command -v gradle >/dev/null || { printf '%s\n' "$said"; exit 127; }
  echo "$WRAPPER_FAILED"
  gradle=gradle
fi

# Compiling fetches what plugins ask for only as they run. It may fail, as the fetch also serves later trees.
rm -f "$home/resolved"
$gradle --init-script "$home/fetch.gradle" --continue --quiet :belayFetch $TASKS
status=$?
[ -e "$home/resolved" ] || exit $((status ? status : 1))

if [ -n "$LOCKS_TO" ]; then
  find . -name gradle.lockfile | while IFS= read -r lock; do [ ! -e "$LOCKS_TO/$lock" ] || cp "$lock" "$LOCKS_TO/$lock"; done
fi

# The installed Gradle takes the place of each download that failed, so that the wrapper works in a checkout.
for lock in "$home"/wrapper/dists/*/*/*.lck; do
  [ -e "$lock" ] && [ ! -e "${lock%.lck}.ok" ] || continue
  ln -s "$(cat "$home/distribution")" "${lock%/*}/installed" && : >"${lock%.lck}.ok"
done
# The process that ran the build may still be writing its log.
rm -rf "$home/daemon" "$home/.tmp" || true
