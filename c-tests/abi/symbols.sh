#!/usr/bin/env bash
# Both libraries export the header's functions and nothing else, and the header matches the committed record.
source c-tests/support/check.sh
export LC_ALL=C

c-tests/abi/describe >"$TMPDIR/abi"
grep -v '^\(#\|typedef\)' "$TMPDIR/abi" | grep -o 'spry_[a-z_0-9]*(' | tr -d '(' | sort >"$TMPDIR/declared"

exports_match_header() { nm --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort | diff "$TMPDIR/declared" -; }
dynamic_section() { objdump -p "$SPRY_LIBRARY" | awk -v tag="$1" '$1 == tag { print $2 }'; }
needs_only_the_c_runtime() { ! dynamic_section NEEDED | grep -vE '^(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)'; }
links_statically() {
  "${CC:-cc}" -Iinclude examples/fm_receiver.c build/lib/libspry.a -lpthread -ldl -lm -o "$TMPDIR/fm_receiver" &&
    "$TMPDIR/fm_receiver" "$TMPDIR/audio.s16"
}

check 'the ABI is as recorded (after a deliberate change, run make abi)' diff c-tests/abi/record.txt "$TMPDIR/abi"
check "the shared library exports the header's functions" exports_match_header --dynamic "$SPRY_LIBRARY"
check "the static library exports the header's functions" exports_match_header --extern-only build/lib/libspry.a
check 'the soname is versioned' test "$(dynamic_section SONAME)" = libspry.so.0
check 'no CUDA library is needed to load it' needs_only_the_c_runtime
check 'a program runs with the static library' links_statically
finish
