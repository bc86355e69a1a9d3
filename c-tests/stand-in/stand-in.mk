# The stand-ins for the CUDA driver and NVRTC; stand_in.h describes them. `make stand-in` builds them alone.

STAND_IN_DRIVER := $(patsubst %,build/stand-in-objects/%.o,blocks capture contexts control graphs memory modules \
  streams traps)
# What the stand-in NVRTC puts in the place of CUDA's own text.
STAND_IN_HEADERS := $(wildcard c-tests/stand-in/kernel/*.hpp src/codegen/prelude/*.hpp)
STAND_IN_FILES += build/stand-in/libcuda.so build/stand-in/libcuda.so.1 build/stand-in/libnvrtc.so.13 \
  build/stand-in/include/builtins.hpp
TEST_FILES += $(if $(filter x86_64,$(MACHINE)),$(STAND_IN_FILES))

.PHONY: stand-in
stand-in: $(STAND_IN_FILES)

build/stand-in-objects/%.o: c-tests/stand-in/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXX_FLAGS) -O1 -fPIC -fvisibility=hidden -c $< -o $@

# Streams' threads outlive any dlclose.
build/stand-in/libcuda.so: $(STAND_IN_DRIVER)
	@mkdir -p $(@D)
	$(CXX) -shared -pthread -Wl,-z,nodelete,-z,defs,-soname,libcuda.so.1 $^ -o $@ -ldl

build/stand-in/libcuda.so.1: | build/stand-in/libcuda.so
	ln -sf libcuda.so $@

build/stand-in/libnvrtc.so.13: build/stand-in-objects/nvrtc.o
	@mkdir -p $(@D)
	$(CXX) -shared -Wl,-z,nodelete,-z,defs $^ -o $@ -ldl

build/stand-in/include/builtins.hpp: $(STAND_IN_HEADERS)
	@mkdir -p $(@D)
	cp $^ $(@D)
