# Usage: keeper ENGINE NAME FOLDER RUN-ARGUMENT..., with standard input as a lifeline to the harness.
# Starts a container, and removes it and its folder when the lifeline closes, as it does if the harness dies.
engine=$1 name=$2 folder=$3
shift 3
tries=1
trap '' PIPE
if "$engine" run --detach --name "$name" "$@" </dev/null >/dev/null; then
  echo started
  read -r _
  tries=20
fi
# podman keeps a container for as long as others are in its network.
until "$engine" rm --force --volumes "$name" >/dev/null 2>&1 || [ $((tries -= 1)) -le 0 ]; do sleep 0.5; done
rm -rf "$folder"
