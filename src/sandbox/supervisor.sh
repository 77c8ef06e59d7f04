# Usage: supervisor MARK PROCESSES FILE_MB PROGRAM [ARGUMENT...], with descriptor 3 as a lifeline to the harness.
# The program's exit status is sent up the lifeline. When the lifeline closes, be it after that status, a timeout,
# a cancel or the death of the harness, all that the program started is killed.
mark=$1 processes=$2 file_mb=$3
shift 3

# Kills a process and its descendants. Stopping it first keeps it from forking meanwhile.
kill_tree() {
  local stat list children child
  read -r stat <"/proc/$1/stat" && [[ ${stat##*) } != Z* ]] && kill -STOP "$1" || return 1
  for list in /proc/"$1"/task/*/children; do
    read -ra children <"$list"
    for child in "${children[@]}"; do kill_tree "$child"; done
  done
  kill -KILL "$1"
}

# The mark is a limit on file locks, which Linux shows but does not enforce. Unlike a variable, it survives
# `env -i` and servers that write a title over their environment.
kill_marked() {
  local round file found
  for ((round = 0; round < 100; round++)); do
    found=
    for file in $(PATH=/usr/bin:/bin:$PATH exec grep -ls "^Max file locks  *$mark " /proc/[0-9]*/limits); do
      kill_tree "${file//[^0-9]/}" && found=yes
    done
    [[ $found ]] || return
  done
}

# Node's pipes are sockets, which `> /dev/stderr` cannot open, so output goes through a real pipe.
exec 4> >(PATH=/usr/bin:/bin:$PATH exec cat 3<&-)
copier=$!

# Job control gives the program a process group of its own. Left on, it would end `wait` at a SIGSTOP.
set -m
{
  [[ $mark ]] && ulimit -Sx "$mark"
  # Each of these fails where a lower limit holds already.
  [[ $processes ]] && ulimit -u "$processes"
  [[ $file_mb ]] && ulimit -f $((file_mb * 1024))
  # If the machine runs out of memory all the same, Linux ends the command before the user's own programs.
  echo 200 >/proc/self/oom_score_adj
  exec "$@" >&4 2>&1 3<&- 4>&-
} &
program=$!
set +m
exec 4>&-

{
  read -ru 3
  kill -KILL -- "-$program"
  [[ $mark ]] && kill_marked
} &
watchdog=$!

wait "$program"
echo "$?" >&3
wait "$watchdog" "$copier"
