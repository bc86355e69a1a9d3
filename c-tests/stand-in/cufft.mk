# The stand-in for cuFFT; cufft_controls.h describes it.

TEST_FILES += $(if $(filter x86_64,$(MACHINE)),build/stand-in/libcufft.so.12)
stand-in: build/stand-in/libcufft.so.12

build/stand-in-objects/cufft%.o: CXX_FLAGS += -fcx-limited-range

build/stand-in/libcufft.so.12: build/stand-in-objects/cufft.o build/stand-in-objects/cufft_math.o \
  build/stand-in/libcuda.so
	$(CXX) -shared -pthread -Wl,-z,nodelete,-z,defs,-rpath,'$$ORIGIN' $^ -o $@ -ldl
