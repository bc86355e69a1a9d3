# make            the shared and static libraries, in build/lib
# make run        the spectrogram example on the best device; INPUT= names raw 16-bit samples
# make test       every test on $SPRY_DEVICE; ONLY='fft_* go_*' picks some, and TEST_OPTIONS= goes to c-tests/run
# make test-dtypes the array tests for every dtype and mixture of dtypes
# make test-races the tests of threads under ThreadSanitizer; it needs clang and rust-src
# make lint       formatters and linters
# make bench      every benchmark; BENCH_ARGS= goes to benches/run.py
# make header     rewrite the headers, the array wrappers and their reference page from the Rust source
# make abi        rewrite the record of the ABI, after a deliberate change
# make install    to PREFIX (default /usr/local) under DESTDIR; make uninstall undoes it
# make dist       a tarball that works wherever it is unpacked
# make pack       build/pack: tests and benchmarks for a machine with no Rust or Go

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all lib run bench bench-programs clean always
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
GO ?= go
PYTHON ?= python3
CFLAGS ?= -O2 -g1
CXXFLAGS ?= -O2 -g1
export CARGO CARGO_TARGET_DIR CC CXX GO PYTHON

VERSION := $(shell sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q}' Cargo.toml)
SONAME := libspry.so.0
LIBRARY := build/lib/libspry.so
RELEASE := $(CARGO_TARGET_DIR)/$(addsuffix /,$(CARGO_BUILD_TARGET))release

# CI passes WERROR=-Werror; a user's newer compiler must not break the build with a new warning.
WARNINGS = -Wall -Wextra $(WERROR)
C_FLAGS = -std=gnu11 $(WARNINGS) -Iinclude -pthread -MMD -MP $(CFLAGS)
CXX_FLAGS = -std=c++17 $(WARNINGS) -Iinclude -pthread -MMD -MP $(CXXFLAGS)
LINK_SPRY = $(LDFLAGS) -Lbuild/lib -lspry -Wl,-rpath,'$$ORIGIN/../lib' -lm -ldl

lib: $(LIBRARY) build/lib/pkgconfig/spry.pc

# Cargo decides what is stale, and leaves the file's time alone when nothing is.
$(RELEASE)/libspry.so: always
	$(CARGO) build --release --locked

# Renamed into place, so that programs which have the old library loaded keep it whole.
build/lib/$(SONAME): $(RELEASE)/libspry.so
	@mkdir -p $(@D)
	cp $< $@.$$$$ && mv $@.$$$$ $@

$(LIBRARY): | build/lib/$(SONAME)
	ln -sf $(SONAME) $@

include src/packaging/packaging.mk
include examples/examples.mk
include c-tests/tests.mk
include $(wildcard c-tests/*/*.mk benches/*.mk)
include c-tests/pack.mk
include .ci/lint.mk
-include $(wildcard build/*/*.d)

all: lib $(STATIC_LIBRARY)

# The path reaches the shell as a variable, so that no character in it is special. Only a leading ~ is expanded.
override INPUT := $(value INPUT)
export INPUT
run: build/examples/spectrogram
	@$< build/spectrogram.png $${INPUT:+"$${INPUT/#\~\//$$HOME/}"}

bench-programs: lib $(BENCH_FILES) $(EXAMPLES) go-programs

bench: bench-programs
	c-tests/with-env $(PYTHON) benches/run.py $(BENCH_ARGS)

clean:
	rm -rf build
	$(CARGO) clean
