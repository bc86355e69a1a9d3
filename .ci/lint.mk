.PHONY: lint lint-rust lint-go lint-python lint-shell lint-c
lint: lint-rust lint-go lint-python lint-shell lint-c

lint-rust:
	$(CARGO) fmt --check
	$(CARGO) fmt --check --all --manifest-path c-tests/abi/Cargo.toml
	$(CARGO) fmt --check --manifest-path c-tests/fuzz/Cargo.toml
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(CARGO) clippy $(ABI_CRATE) --all-targets -- -D warnings

lint-go: build/lib/pkgconfig/spry.pc
	! gofmt -l go-bindings c-tests benches | grep .
	for module in $(GO_MODULES); do $(GO_HERE) vet -C $$module ./...; done

lint-python:
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy $$(git ls-files '*.py' | xargs grep -LE '^(def test_|class Test)')

lint-shell:
	shellcheck --external-sources --severity=warning $$(git grep -lE '^(#!/usr/bin/env bash|# shellcheck shell=)')

# Everything else in C and C++ is checked as it is built, with WERROR=-Werror.
HEADER_CHECK = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -fsyntax-only -Iinclude
lint-c:
	for compiler in gcc clang; do \
	  echo '#include <spry_array.h>' | $$compiler -x c -std=c99 -Wstrict-prototypes $(HEADER_CHECK) -; \
	  echo '#include <spry_array.h>' | $$compiler -x c++ -std=c++11 $(HEADER_CHECK) -; \
	  for standard in c++17 c++20; do $$compiler -x c++ -std=$$standard $(HEADER_CHECK) -Ic-tests c-tests/cpp/*.cpp; done; \
	done
