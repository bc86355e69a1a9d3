MPICXX ?= mpicxx
export MPICXX

EXAMPLE_SOURCES := $(filter-out examples/mpi_%,$(wildcard examples/*.c examples/*.cpp))
ifneq ($(shell command -v $(MPICXX)),)
EXAMPLE_SOURCES += $(wildcard examples/mpi_*.cpp)
endif
EXAMPLES := $(addprefix build/,$(basename $(EXAMPLE_SOURCES)))

.PHONY: examples
examples: $(EXAMPLES)

build/examples/spectrogram build/examples/radar: PICTURES = $(shell pkg-config --cflags --libs libpng)

# MPI's own C++ classes are not used, and some do not compile without warnings.
build/examples/mpi_%: examples/mpi_%.cpp | $(LIBRARY)
	@mkdir -p $(@D)
	$(MPICXX) $(CXX_FLAGS) -DOMPI_SKIP_MPICXX $< -o $@ $(LINK_SPRY)

build/examples/%: examples/%.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $< -o $@ $(PICTURES) $(LINK_SPRY)

build/examples/%: examples/%.cpp | $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) $(CXX_FLAGS) $< -o $@ $(PICTURES) $(LINK_SPRY)
