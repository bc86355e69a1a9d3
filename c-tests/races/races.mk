# `make test-races`: the tests of handles, ordering and the pool under ThreadSanitizer, on the CPU.
# The standard library is compiled again with the sanitizer, which otherwise misses how it synchronises.

RACE_TESTS := api_threads stream_ordering stream_threads memory_sharing stress_threads array_calls
RACE_TARGET = $(shell MAKEFLAGS= rustc --print host-tuple)
RACE_LIBRARY := build/races/lib/$(SONAME)
RACE_SUPPORT := $(patsubst c-tests/support/%.c,build/races/%.o,$(wildcard c-tests/support/*.c))
# Rust's own copy of the runtime is the one that matches the library's instrumentation.
RACE_RUNTIME = $(wildcard $(shell MAKEFLAGS= rustc --print target-libdir)/librustc-*_rt.tsan.a)
.SECONDARY: $(RACE_SUPPORT)

$(RACE_LIBRARY): always
	MAKEFLAGS= RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=thread $(CARGO) rustc --locked --lib --crate-type cdylib \
	  -Zbuild-std --target $(RACE_TARGET) --target-dir $(CARGO_TARGET_DIR)/races
	@mkdir -p $(@D)
	cp $(CARGO_TARGET_DIR)/races/$(RACE_TARGET)/debug/libspry.so $@

build/races/%.o: c-tests/support/%.c
	@mkdir -p $(@D)
	clang $(C_FLAGS) -O1 -fsanitize=thread -c $< -o $@

LINK_FOR_RACES = clang $(C_FLAGS) -Ic-tests -O1 -fsanitize=thread -fno-sanitize-link-runtime $< $(RACE_SUPPORT) -o $@ -rdynamic \
  -Wl,--whole-archive $(RACE_RUNTIME) -Wl,--no-whole-archive $(RACE_LIBRARY) -Wl,-rpath,'$$ORIGIN/lib' -lm -ldl

$(RACE_TESTS:%=build/races/%.test): build/races/%.test: $$(call test_source,$$*) $(RACE_SUPPORT) | $(RACE_LIBRARY)
	$(LINK_FOR_RACES)

build/races/canary.test: c-tests/races/canary.c $(RACE_SUPPORT) | $(RACE_LIBRARY)
	$(LINK_FOR_RACES)

# Kernels are instrumented too, so that two which are not ordered show as a race on their buffer.
RUN_FOR_RACES = SPRY_DEVICE=cpu SPRY_TEST_QUICK=1 SPRY_TEST_SANITIZER=thread TSAN_OPTIONS=halt_on_error=1 \
  SPRY_CPU_COMPILER='$(CURDIR)/c-tests/races/compiler' LD_LIBRARY_PATH= timeout 300

.PHONY: test-races test-races-canary $(RACE_TESTS:%=test-races-%)
test-races: test-races-canary $(RACE_TESTS:%=test-races-%)

$(RACE_TESTS:%=test-races-%): test-races-%: build/races/%.test
	$(RUN_FOR_RACES) $<

test-races-canary: build/races/canary.test
	! $(RUN_FOR_RACES) $< >$<.log 2>&1
	grep -q 'ThreadSanitizer: data race' $<.log
