BENCH_NATIVE := $(patsubst benches/native/%.cpp,build/benches/%.o,$(wildcard benches/native/*.cpp))
BENCH_FILES += build/benches/native build/benches/libloops.so

build/benches/%.o: benches/native/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXX_FLAGS) -c $< -o $@

build/benches/native: $(BENCH_NATIVE) | $(LIBRARY)
	$(CXX) -pthread $^ $(LINK_SPRY) -o $@

build/benches/libloops.so: benches/measure/loops.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) -O3 -ffp-contract=fast -shared -fPIC $< $(LINK_SPRY) -o $@
