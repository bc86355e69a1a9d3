PREFIX ?= /usr/local
MACHINE := $(shell uname -m)
STATIC_LIBRARY := build/lib/libspry.a
SYSTEM_LIBRARIES := -lpthread -ldl -lm

# The tarball's library is linked against this glibc. DIST_SYSROOT may name a sysroot that is already there.
DIST_GLIBC ?= 2.28
DIST_SYSROOT ?= build/sysroot-$(DIST_GLIBC)/$(MACHINE)-conda-linux-gnu/sysroot
DIST_NAME := spry-$(VERSION)-linux-$(MACHINE)

HEADERS := $(wildcard include/*.h include/*.hpp include/spry/*.hpp)
INSTALLED := $(HEADERS) lib/libspry.so.$(VERSION) lib/$(SONAME) lib/libspry.so lib/libspry.a \
  lib/pkgconfig/spry.pc lib/cmake/spry/spry-config.cmake lib/cmake/spry/spry-config-version.cmake

# Paths reach the shell as variables, so that no character in them is special. Only a leading ~ is expanded.
export PREFIX DESTDIR
ABSOLUTE_PREFIX = "$$(realpath -ms -- "$${PREFIX/\#\~\//$$HOME/}")"

.PHONY: install uninstall dist

build/lib/pkgconfig/spry.pc: src/packaging/write-pc Cargo.toml
	@mkdir -p $(@D)
	$< $(VERSION) '$${pcfiledir}/../../..' build/lib > $@

# Cargo's archive exports Rust's whole runtime, which would clash with any other Rust library in a program.
# Merge it into one object, and make everything in that local but spry_*.
build/lib/spry.o: build/lib/$(SONAME)
	$(LD) -r --gc-sections --force-group-allocation --strip-debug -o $@ \
	  $$(nm -D --defined-only $< | awk '{ print "-u", $$3 }') $(RELEASE)/libspry.a
	objcopy --wildcard --keep-global-symbol='spry_*' --remove-section='.llvm*' --strip-unneeded $@

$(STATIC_LIBRARY): build/lib/spry.o
	rm -f $@ && $(AR) rcsD $@ $<

# $(1): the folder to fill. $(2): the prefix that spry.pc states. $(3): the shared library.
define install-into
	root=$(1); \
	install -d "$$root"/{include/spry,lib/pkgconfig,lib/cmake/spry}; \
	for header in $(HEADERS); do install -m 644 $$header "$$root/$$header"; done; \
	install -m 644 $(STATIC_LIBRARY) "$$root/lib"; \
	install -m 755 $(3) "$$root/lib/libspry.so.$(VERSION)"; \
	ln -sf libspry.so.$(VERSION) "$$root/lib/$(SONAME)"; \
	ln -sf $(SONAME) "$$root/lib/libspry.so"; \
	src/packaging/write-pc $(VERSION) $(2) lib | install -m 644 /dev/stdin "$$root/lib/pkgconfig/spry.pc"; \
	for file in spry-config.cmake spry-config-version.cmake; do \
	  sed 's/@version@/$(VERSION)/; s/@soname@/$(SONAME)/' src/packaging/$$file.in \
	    | install -m 644 /dev/stdin "$$root/lib/cmake/spry/$$file"; \
	done; \
	echo "Installed spry $(VERSION) in $$root"
endef

# With no Cargo on the path, as under sudo, what `make` built is installed as it is.
install: $(if $(shell command -v $(CARGO)),$(STATIC_LIBRARY))
	@test -f $(STATIC_LIBRARY) || { echo "Run make first: $(CARGO) is not on the path." >&2; exit 1; }
	@$(call install-into,"$$DESTDIR"$(ABSOLUTE_PREFIX),$(ABSOLUTE_PREFIX),build/lib/$(SONAME))

uninstall:
	@root="$$DESTDIR"$(ABSOLUTE_PREFIX); \
	for file in $(INSTALLED); do rm -fv "$$root/$$file"; done; \
	for folder in "$$root"/{include,lib/cmake}/spry; do \
	  if [ -d "$$folder" ]; then rmdir --ignore-fail-on-non-empty "$$folder"; fi; \
	done

build/sysroot-%/$(MACHINE)-conda-linux-gnu/sysroot:
	@command -v micromamba > /dev/null || \
	  { echo "make dist needs micromamba to fetch glibc $*, or DIST_SYSROOT= naming a sysroot." >&2; exit 1; }
	micromamba create --yes --quiet --prefix '$(CURDIR)/build/sysroot-$*' --channel conda-forge \
	  sysroot_linux-$(MACHINE:x86_64=64)=$*

# Compiled Rust names no symbol versions, so linking the same object again is enough to serve an older glibc.
build/dist/$(SONAME): build/lib/spry.o | $(DIST_SYSROOT)
	@mkdir -p $(@D)
	$(CC) -shared -o $@ $< --sysroot=$(DIST_SYSROOT) -B$(DIST_SYSROOT)/usr/lib64 -L$(DIST_SYSROOT)/lib64 \
	  -Wl,-soname,$(SONAME),--version-script=src/packaging/exports.map,--gc-sections,--strip-all \
	  -Wl,-z,defs,-z,relro,-z,now,-z,nodelete,-z,noexecstack $(SYSTEM_LIBRARIES)
	@newest=$$(objdump -p $@ | grep -o 'GLIBC_[0-9.]\+' | cut -d_ -f2 | sort -V | tail -n 1); \
	printf '%s\n' $$newest $(DIST_GLIBC) | sort -VC || \
	  { echo "$@ needs glibc $$newest, which is newer than DIST_GLIBC=$(DIST_GLIBC)." >&2; exit 1; }

dist: build/dist/$(SONAME) $(STATIC_LIBRARY)
	rm -rf build/dist/$(DIST_NAME)
	@$(call install-into,build/dist/$(DIST_NAME),'$${pcfiledir}/../..',$<)
	cp -r README.md docs examples go-bindings build/dist/$(DIST_NAME)
	tar -czf build/$(DIST_NAME).tar.gz --owner=0 --group=0 --sort=name --exclude='*.mk' -C build/dist $(DIST_NAME)
