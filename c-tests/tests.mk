# Each file that c-tests/sources lists is one program. Fragments in subfolders add what they need to TEST_FILES.

SUPPORT := $(patsubst c-tests/support/%.c,build/support/%.o,$(wildcard c-tests/support/*.c))
TEST_SOURCES := $(filter %.c %.cpp,$(shell c-tests/sources))
test_name = $(subst /,_,$(basename $(1:c-tests/%=%)))
C_TESTS := $(addprefix build/c-tests/,$(call test_name,$(TEST_SOURCES)))
# The source of the test with this name.
test_source = $(firstword $(foreach source,$(TEST_SOURCES),$(if $(filter $1,$(call test_name,$(source))),$(source))))
.SECONDARY: $(SUPPORT)

build/support/%.o: c-tests/support/%.c
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) -c $< -o $@

# Prerequisites are expanded a second time, once the stem is known and the fragments have added to TEST_FILES.
.SECONDEXPANSION:
$(C_TESTS): build/c-tests/%: $$(call test_source,$$*) $(SUPPORT) | $(LIBRARY)
	@mkdir -p $(@D)
	$(if $(filter %.cpp,$<),$(CXX) $(CXX_FLAGS),$(CC) $(C_FLAGS)) -Ic-tests $< $(SUPPORT) -o $@ $(LINK_SPRY)

.PHONY: go-tests go-programs rust-tests portable-tests test test-dtypes header abi

# Go's cache does not see headers outside the module; the checksum makes it.
export CGO_CPPFLAGS := -DSPRY_HEADER_CHECKSUM=$(firstword $(shell cat include/*.h | cksum))
GO_HERE = PKG_CONFIG_PATH='$(CURDIR)/build/lib/pkgconfig' GOFLAGS=-buildvcs=false $(GO)
GO_MODULES := go-bindings go-bindings/examples

go-tests: lib
	rm -f build/go/*.test
	for module in $(GO_MODULES); do \
	  GOEXPERIMENT=cgocheck2 $(GO_HERE) test -C $$module -race -c -o '$(CURDIR)/build/go/' ./... | sed '/no test files/d'; \
	done

go-programs: lib
	$(GO_HERE) build -C go-bindings/examples -o '$(CURDIR)/build/go/' ./...

# The ABI checks are a crate of their own, so that the library's users never build cbindgen or ctest2.
ABI_CRATE = --locked --manifest-path c-tests/abi/Cargo.toml --target-dir $(CARGO_TARGET_DIR)/abi

# A header that has drifted may not compile here. That is a failed test, which the runner will report.
rust-tests: lib
	bash c-tests/rust/unit.sh --no-run
	-$(CARGO) test $(ABI_CRATE) --no-run

header:
	$(CARGO) run $(ABI_CRATE) --bin write-header
	$(PYTHON) -B c-tests/abi/arrays/generate.py

abi:
	record=$$(c-tests/abi/describe) && echo "$$record" > c-tests/abi/record.txt

portable-tests: lib $(C_TESTS) $(EXAMPLES) go-tests go-programs $$(TEST_FILES)

test: portable-tests rust-tests $(STATIC_LIBRARY)
	@set -f; c-tests/run $(TEST_OPTIONS) $(ONLY)

test-dtypes: lib
	SPRY_TEST_FULL=1 c-tests/run -t 3600 'array_*.py'
