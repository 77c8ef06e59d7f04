# Usage: describe DRAFT CHECKOUT, in the sandbox, after the command that worked on the draft.
# Writes out as plain data what the draft now holds, so that the host need not start git in it.
set -eo pipefail
export GIT_DIR=$1 GIT_WORK_TREE=$2
cd "$2"
rm -rf "$GIT_DIR/described"
mkdir "$GIT_DIR/described"
out=$GIT_DIR/described
# An earlier try may have been killed while this file had another name.
[[ ! -e $GIT_DIR/objects/info/borrowed ]] || mv "$GIT_DIR"/objects/info/{borrowed,alternates}

git for-each-ref --format='%(objectname) %(refname)' >"$out/refs"
git ls-files --stage -t -z >"$out/index"
git diff --name-only --diff-filter=A --no-renames --ignore-submodules -z >"$out/intended" || true

# Without the objects that it borrows, the draft lists only those that are new.
mv "$GIT_DIR"/objects/info/{alternates,borrowed}
git cat-file --batch-all-objects --batch-check='%(objectname)' >"$out/ids"
mv "$GIT_DIR"/objects/info/{borrowed,alternates}
git pack-objects --quiet --local --stdout <"$out/ids" >"$out/pack"
