#!/usr/bin/env bash
# Stands in for git on a command's PATH. It points git at the draft, if the repository in question has one.
here=${0%/*}
PATH=${PATH//"$here:"/}
options=()
while [[ $1 == -* ]]; do
  case $1 in -C | -c | --git-dir | --work-tree | --namespace) options+=("$1") && shift ;; esac
  options+=("$1")
  shift
done

if [[ $1 != init && $1 != clone ]] && found=$(git "${options[@]}" rev-parse --absolute-git-dir 2>/dev/null); then
  while IFS= read -rd '' original && IFS= read -rd '' draft; do
    [[ $found == "$original" ]] && options+=(--git-dir="$draft")
  done <"$here/../drafts"
fi
exec git "${options[@]}" "$@"
