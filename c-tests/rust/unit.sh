#!/usr/bin/env bash
exec "${CARGO:-cargo}" test --locked --no-fail-fast
