#!/usr/bin/env bash
# The release build has compiled the dependencies already. spry itself is built as for debugging, with its checks on.
own=profile.release.package.spry
exec "${CARGO:-cargo}" test --locked --release --lib --no-fail-fast --config $own.opt-level=0 \
  --config $own.codegen-units=64 --config $own.debug-assertions=true --config $own.overflow-checks=true "$@"
