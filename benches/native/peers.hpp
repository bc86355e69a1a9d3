// The CUDA driver, NVRTC, cuFFT and FFTW, loaded at run time so that the benchmarks build without them.
#pragma once
#include <cstdint>
#include <optional>

#include "subject.hpp"

// The first of these libraries that loads, or null.
void *find_library(std::initializer_list<const char *> names);
// As find_library, but throws.
void *load_library(std::initializer_list<const char *> names);
void *load_symbol(void *library, const char *name);

// A function whose result is a status, 0 on success.
template <class... Parameters> class Checked {
 public:
  Checked(void *library, const char *name)
      : name_(name), function_(reinterpret_cast<int (*)(Parameters...)>(load_symbol(library, name))) {}

  void operator()(Parameters... arguments) const {
    if (const int status = function_(arguments...)) throw std::runtime_error(name_ + (": " + std::to_string(status)));
  }

 private:
  const char *name_;
  int (*function_)(Parameters...);
};

using DevicePointer = uint64_t;

struct Driver {
  void *library = load_library({"libcuda.so.1"});
  Checked<unsigned> init{library, "cuInit"};
  Checked<int *, int> device_get{library, "cuDeviceGet"};
  Checked<int *, int, int> device_attribute{library, "cuDeviceGetAttribute"};
  Checked<void **, int> retain_context{library, "cuDevicePrimaryCtxRetain"};
  Checked<void *> set_context{library, "cuCtxSetCurrent"};
  Checked<void **, unsigned> create_stream{library, "cuStreamCreate"};
  Checked<void *> sync{library, "cuStreamSynchronize"};
  Checked<void **, const void *> load_module{library, "cuModuleLoadData"};
  Checked<void **, void *, const char *> get_function{library, "cuModuleGetFunction"};
  Checked<void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **>
      launch{library, "cuLaunchKernel"};
  Checked<DevicePointer *, size_t> allocate{library, "cuMemAlloc_v2"};
  Checked<void **, size_t, unsigned> allocate_pinned{library, "cuMemHostAlloc"};
  Checked<DevicePointer, const void *, size_t, void *> upload{library, "cuMemcpyHtoDAsync_v2"};
  Checked<void *, DevicePointer, size_t, void *> download{library, "cuMemcpyDtoHAsync_v2"};
};

// The first GPU, through the driver and through spry. It lives, with its streams, until the process ends, and its
// context is current on the main thread.
class Gpu {
 public:
  static const Gpu &get();

  Driver driver;
  void *driver_stream = nullptr;
  const Stream stream = open_stream("cuda:0");

  // Compiles CUDA source with NVRTC, and returns its kernel `entry`.
  void *compile(const char *source) const;

  Contender by_driver(Loop run, const char *name = "driver") const;
  Contender by_spry(Loop run, const char *name = "C") const;
  // spry with the context current, as the driver needs it, and with none, as a host that knows no CUDA has it.
  Contenders in_both_contexts(const Loop &run) const;

 private:
  Gpu();
  int device_ = 0;
  void *context_ = nullptr;
};

// The driver's own memory, holding a copy of `values`.
class DeviceArray {
 public:
  explicit DeviceArray(const Floats &values);
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray();
  Floats download(size_t count) const;
  DevicePointer address = 0;
};

// Host memory that the driver has locked. Kernels reach it at the same address.
class PageLockedArray {
 public:
  explicit PageLockedArray(size_t count);
  PageLockedArray(const PageLockedArray &) = delete;
  ~PageLockedArray();
  DevicePointer address() const { return reinterpret_cast<DevicePointer>(data); }
  float *data = nullptr;
};

// The driver's CUDA_KERNEL_NODE_PARAMS_v2.
struct KernelNode {
  void *function;
  unsigned blocks[3], threads[3], shared_bytes;
  void **arguments;
  void *extra = nullptr, *kernel = nullptr, *context = nullptr;
};

// A chain of kernels as a CUDA graph, on the driver's stream.
class DriverGraph {
 public:
  DriverGraph();
  DriverGraph(const DriverGraph &) = delete;
  ~DriverGraph();
  void append(const KernelNode &node);
  void instantiate();
  void replace_last(const KernelNode &node) const { set_node_(executable_, last_, &node); }
  void launch() const { launch_(executable_, stream_); }

 private:
  void *library_ = Gpu::get().driver.library, *stream_ = Gpu::get().driver_stream;
  Checked<void *, void *, const KernelNode *> set_node_{library_, "cuGraphExecKernelNodeSetParams_v2"};
  Checked<void *, void *> launch_{library_, "cuGraphLaunch"};
  void *graph_ = nullptr, *last_ = nullptr, *executable_ = nullptr;
};

// Forward complex64 transforms, out of place.
class CufftPlan {
 public:
  explicit CufftPlan(int length);
  CufftPlan(const CufftPlan &) = delete;
  ~CufftPlan();
  void run(DevicePointer in, DevicePointer out) const { execute_(handle_, in, out, kForward); }

 private:
  static constexpr int kForward = -1, kComplexToComplex = 0x29;
  void *library_ = load_library({"libcufft.so.12", "libcufft.so.11"});
  Checked<int, DevicePointer, DevicePointer, int> execute_{library_, "cufftExecC2C"};
  int handle_ = 0;
};

// FFTW's measured plan for the rows of `signal`, or nothing if FFTW is not installed or spry is timed alone.
std::optional<Contender> fftw_contender(const Floats &signal, int length);
