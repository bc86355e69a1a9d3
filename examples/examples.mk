MPICC ?= mpicc
export MPICC

EXAMPLE_SOURCES := $(filter-out examples/mpi_%,$(wildcard examples/*.c examples/*.cpp))
ifneq ($(shell command -v $(MPICC)),)
EXAMPLE_SOURCES += $(wildcard examples/mpi_*.c)
endif
EXAMPLES := $(addprefix build/,$(basename $(EXAMPLE_SOURCES)))

.PHONY: examples
examples: $(EXAMPLES)

build/examples/mpi_%: examples/mpi_%.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(MPICC) $(C_FLAGS) $< -o $@ $(LINK_SPRY)

build/examples/%: examples/%.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $< -o $@ $(LINK_SPRY)

build/examples/%: examples/%.cpp | $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) $(CXX_FLAGS) $< -o $@ $(LINK_SPRY)
