# Usage: wrapper ATTACHED FILE_MB PROGRAM [ARGUMENT...], in a container that runs nothing else.
# A BELAY_SET_* holds a NAME=value.
# It runs the program, ends all that it started, and then reports "status N" on standard error, with "clean" if the
# container is fit for another command, and with the limit that a failed program has met.
# If the wrapper itself fails, nothing is reported.
attached=$1 file_mb=$2
shift 2
exec 3>&2 2>/dev/null
shopt -s nullglob dotglob
scratch() { echo /tmp/* /var/tmp/* /dev/shm/*; }
before=$(scratch)
[[ $file_mb ]] && ulimit -f $((file_mb * 1024))

# Whether the container's control group, of either version, has counted an event in one of these files.
counted() {
  local event=$1 file name count
  for file in "${@:2}"; do
    while read -r name count; do [[ $name == "$event" && $count != 0 ]] && return; done <"/sys/fs/cgroup/$file"
  done
  return 1
}

home=/tmp/belay-$$-$RANDOM
mkdir "$home" "$home/tmp" 2>&3 || exit
belay_all=("HOME=$home" "TMPDIR=$home/tmp")
for name in "${!BELAY_SET_@}"; do belay_all+=("${!name}"); done
belay_env=$(type -P env)

# Becomes the program, with only those variables. As arguments of `env -i` they would show in the process list.
become() {
  export -n $(compgen -e)
  export "${belay_all[@]}" 2>/dev/null
  exec "$belay_env" -- "$@"
}

# A person's command keeps the streams as they are, and its container is not used again.
[[ $attached ]] && become "$@" 2>&3 3>&-

# Job control gives the program a process group of its own. Left on, it would end `wait` at a SIGSTOP.
set -m
become "$@" 2>&1 3>&- &
set +m
wait $!
status=$?

# This reaches every process but this one and the container's first, and fails once none is left.
while kill -KILL -1; do sleep 0.01; done
rm -rf "$home"
counted max pids.events pids/pids.events && limit=processes
counted oom_kill memory.events memory/memory.oom_control && limit=memoryMb
# The counts never go back, so a container that has met a limit is not used again.
[[ ! $limit && $(scratch) == "$before" ]] && clean=clean
((status == 0)) && limit=
echo "status $status $clean $limit" >&3
