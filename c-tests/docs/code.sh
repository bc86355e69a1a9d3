#!/usr/bin/env bash
# Every C, C++ and Go block in the README and the docs compiles, and the README's programs run.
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

for source in */code.*; do
  block=${source%/*}
  check "the block at ${block%_*}.md:${block##*_} compiles" build "$source" "$block/program"
  if [[ $block == README_* && -x $block/program ]]; then
    check "the program at README.md:${block##*_} runs" "$block/program"
  fi
done
finish
