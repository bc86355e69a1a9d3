BENCH_NATIVE := $(patsubst benches/native/%.cpp,build/benches/%.o,$(wildcard benches/native/*.cpp))
BENCH_FILES += build/benches/native build/benches/librepeat.so

build/benches/%.o: benches/native/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXX_FLAGS) -c $< -o $@

build/benches/native: $(BENCH_NATIVE) | $(LIBRARY)
	$(CXX) -pthread $^ $(LINK_SPRY) -o $@

build/benches/librepeat.so: benches/measure/repeat.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) -shared -fPIC $< $(LINK_SPRY) -o $@
