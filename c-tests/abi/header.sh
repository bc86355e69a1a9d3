#!/usr/bin/env bash
# The header is what `make header` writes today, with a comment on every item, and ctest2 finds that it agrees with
# the Rust definitions.
source c-tests/support/check.sh
cargo_test() {
  "${CARGO:-cargo}" test --quiet --locked --manifest-path c-tests/abi/Cargo.toml \
    --target-dir "${CARGO_TARGET_DIR:-target}/abi" --workspace "$@"
}

check 'the header is documented and up to date (run make header)' cargo_test --bin write-header
check 'the array wrappers are up to date (run make header)' "$PYTHON" c-tests/abi/arrays/generate.py --check
check 'the header agrees with the Rust definitions' cargo_test --test layout
finish
