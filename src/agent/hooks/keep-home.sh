# Usage: keep-home KEPT MOUNTED PROGRAM [ARGUMENT...]
# Runs the program, and then appends each file that it has written in its home to the file of that name under KEPT.
# Caches and temporary files are left out, as are the lines of MOUNTED, which are the user's real files.
kept=$1 mounted=$'\n'$2$'\n'
shift 2
"$@"
status=$?
cd ~ && [[ $PWD != "$TMPDIR" ]] || exit $status

left_out=(-name .cache -o -name Caches -o -name telemetry)
for name in "${TMPDIR#"$PWD"/}" go .npm .yarn .bun .cargo .gradle .m2 .nuget .dotnet; do
  left_out+=(-o -path "./$name")
done
while read -r -d '' file; do
  [[ -s $file && -w $file && $mounted != *$'\n'"$(pwd -P)${file#.}"$'\n'* ]] || continue
  mkdir -p "$kept/${file%/*}" && cat "$file" >>"$kept/$file"
done < <(find . -xdev \( "${left_out[@]}" \) -prune -o -type f -print0 2>/dev/null) 2>/dev/null
exit $status
