# The pack keeps the checkout's relative paths, so the same scripts run in both.

PACK := build/pack
PACK_DATA ?= $(or $(SPRY_TEST_DATA),../shared/data)
# These need Rust, Go or the sources, or never touch a device.
CHECKOUT_ONLY := c-tests/rust 'c-tests/docs/*.sh' abi fuzz install wav.test '*.mk' __pycache__ '*.d'

.PHONY: pack
pack: portable-tests bench-programs
	$(GO_HERE) test -C go-bindings -c -o '$(CURDIR)/build/go/spry.no-race'
	rm -rf $(PACK) && mkdir -p $(PACK)
	tar -c $(addprefix --exclude=,$(CHECKOUT_ONLY)) include c-tests benches docs examples go-bindings build/go \
	  build/stand-in $(C_TESTS) $(EXAMPLES) $(filter-out build/stand-in/%,$(TEST_FILES)) $(BENCH_FILES) | tar -x -C $(PACK)
	mkdir -p $(PACK)/build/lib && cp -a $(LIBRARY) build/lib/$(SONAME) build/lib/pkgconfig $(PACK)/build/lib
	@# FFTW is a benchmark peer. It is under the GPL, so it never goes into a release.
	fftw=$$($(CC) -print-file-name=libfftw3f.so.3); if [ -f "$$fftw" ]; then cp -L "$$fftw" $(PACK)/build/lib; fi
	cp -L "$$($(CC) -print-file-name=libpng16.so.16)" $(PACK)/build/lib
	find $(PACK)/build -type f -executable -exec strip --strip-unneeded {} +
	if [ -d '$(PACK_DATA)' ]; then cp -r --no-preserve=mode '$(PACK_DATA)' $(PACK)/data; fi
	@echo "$(PACK): $$(du -sm --apparent-size $(PACK) | cut -f1) MiB. Start $(PACK)/c-tests/run there; -h lists its options."
