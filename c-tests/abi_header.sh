#!/usr/bin/env bash
# The header is what cbindgen writes today, and ctest2 finds that it agrees with the Rust definitions.
exec "${CARGO:-cargo}" test --locked --no-fail-fast --manifest-path c-tests/abi/Cargo.toml
