#!/bin/sh
# Writes the manual page or a shell's completion from the command's --help:
#   manual.sh COMMAND man|bash|zsh|fish OUTPUT
set -eu
command=$1 format=$2 output=$3
export ASAN_OPTIONS=detect_leaks=0

version=$("$command" --version)
help=$("$command" --help)
for name in $(printf '%s\n' "$help" | awk '/^  [a-z]/ { print $1 }'); do
    help="$help
@command $name
$("$command" "$name" --help)"
done

mkdir -p "$(dirname "$output")"
printf '%s\n' "$help" |
    awk -v format="$format" -v version="${version#* }" -f "$(dirname "$0")/manual.awk" >"$output.new"
mv "$output.new" "$output"
