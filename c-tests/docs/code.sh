#!/usr/bin/env bash
# Every C, C++ and Go block in the README and the docs compiles, and every program runs. It prints what its
# `// =>` comments say.
source c-tests/support/check.sh
root=$PWD
# Go ignores a module at the top of the temporary folder.
export blocks=$TMPDIR/blocks

# A block becomes <page>_<line>/code.<language>.
mkdir "$blocks" || exit
awk -v folder="$blocks" '
  file && /^ *```/ { close(file); file = ""; next }
  file { print > file }
  /^ *```(c|cpp|go) *$/ {
    page = FILENAME; sub(/.*\//, "", page); sub(/\.md$/, "", page)
    language = $0; gsub(/[ `]/, "", language)
    system("mkdir \"$blocks\"/" page "_" FNR)
    file = folder "/" page "_" FNR "/code." language
  }' README.md docs/*.md || exit
cd "$blocks" || exit
"${GO:-go}" mod init docs 2>/dev/null
"${GO:-go}" mod edit -require spry@v0.0.0 -replace "spry=$root/go-bindings"

build() {
  local flags=(-Wall -Wextra -Werror "-I$root/include" "$1" -o "$2" -pthread "-L$root/build/lib" -lspry -lm)
  grep -q 'main *(' "$1" || flags+=(-c)
  case $1 in
    *.c) "${CC:-cc}" -std=gnu99 "${flags[@]}" ;;
    *.cpp) "${CXX:-c++}" -std=c++17 "${flags[@]}" ;;
    *.go) "${GO:-go}" build -o "$2" "$1" ;;
  esac
}

runs_as_it_says() {
  "$2" >"$2.out" && { ! grep -q '// => ' "$1" || sed -n 's,.*// => ,,p' "$1" | diff - "$2.out"; }
}

for source in */code.*; do
  block=${source%/*}
  check "the block at ${block%_*}.md:${block##*_} compiles" build "$source" "$block/program"
  if [[ -x $block/program ]]; then
    check "the program at ${block%_*}.md:${block##*_} runs as it says" runs_as_it_says "$source" "$block/program"
  fi
done
finish
