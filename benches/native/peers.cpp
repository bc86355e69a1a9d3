#include "peers.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <memory>

void *find_library(std::initializer_list<const char *> names) {
  for (const char *name : names) {
    if (void *library = dlopen(name, RTLD_LAZY)) return library;
  }
  return nullptr;
}

void *load_library(std::initializer_list<const char *> names) {
  if (void *library = find_library(names)) return library;
  throw std::runtime_error(std::string("cannot load ") + *names.begin());
}

void *load_symbol(void *library, const char *name) {
  if (void *symbol = dlsym(library, name)) return symbol;
  throw std::runtime_error(std::string("no symbol ") + name);
}

namespace {

template <class Signature> Signature *function(void *library, const char *name) {
  return reinterpret_cast<Signature *>(load_symbol(library, name));
}

}  // namespace

const Gpu &Gpu::get() {
  static const Gpu *gpu = new Gpu;
  return *gpu;
}

Gpu::Gpu() {
  constexpr unsigned kNonBlocking = 1;
  driver.init(0);
  driver.device_get(&device_, 0);
  driver.retain_context(&context_, device_);
  driver.set_context(context_);
  driver.create_stream(&driver_stream, kNonBlocking);
}

void *Gpu::compile(const char *source) const {
  constexpr int kCapabilityMajor = 75, kCapabilityMinor = 76;
  int major, minor;
  driver.device_attribute(&major, kCapabilityMajor, device_);
  driver.device_attribute(&minor, kCapabilityMinor, device_);
  const std::string architecture = "-arch=sm_" + std::to_string(major * 10 + minor);
  const char *option = architecture.c_str();

  void *nvrtc = load_library({"libnvrtc.so.13", "libnvrtc.so.12"}), *program;
  using Texts = const char *const *;
  Checked<void **, const char *, const char *, int, Texts, Texts>(nvrtc, "nvrtcCreateProgram")(
      &program, source, "peer.cu", 0, nullptr, nullptr);
  Checked<void *, int, Texts>(nvrtc, "nvrtcCompileProgram")(program, 1, &option);
  size_t bytes;
  Checked<void *, size_t *>(nvrtc, "nvrtcGetCUBINSize")(program, &bytes);
  std::vector<char> image(bytes);
  Checked<void *, char *>(nvrtc, "nvrtcGetCUBIN")(program, image.data());
  Checked<void **>(nvrtc, "nvrtcDestroyProgram")(&program);

  void *module, *kernel;
  driver.load_module(&module, image.data());
  driver.get_function(&kernel, module, "entry");
  return kernel;
}

Contender Gpu::by_driver(Loop run, const char *name) const {
  Contender peer{name, std::move(run), [this] { driver.sync(driver_stream); }};
  peer.is_peer = true;
  return peer;
}

Contender Gpu::by_spry(Loop run, const char *name) const { return {name, std::move(run), sync_of(stream)}; }

Contenders Gpu::in_both_contexts(const Loop &run) const {
  Contender bare = by_spry(run, "C, no context");
  bare.enter = [this] { driver.set_context(nullptr); };
  bare.leave = [this] { driver.set_context(context_); };
  return {by_spry(run), bare};
}

DeviceArray::DeviceArray(const Floats &values) {
  const Gpu &gpu = Gpu::get();
  gpu.driver.allocate(&address, values.size() * sizeof(float));
  gpu.driver.upload(address, values.data(), values.size() * sizeof(float), gpu.driver_stream);
  gpu.driver.sync(gpu.driver_stream);
}

Floats DeviceArray::download(size_t count) const {
  const Gpu &gpu = Gpu::get();
  Floats values(count);
  gpu.driver.download(values.data(), address, count * sizeof(float), gpu.driver_stream);
  gpu.driver.sync(gpu.driver_stream);
  return values;
}

// Unchecked, since after a fault this fails too and the first error is the one to report.
DeviceArray::~DeviceArray() { function<int(DevicePointer)>(Gpu::get().driver.library, "cuMemFree_v2")(address); }

PageLockedArray::PageLockedArray(size_t count) {
  void *memory;
  Gpu::get().driver.allocate_pinned(&memory, count * sizeof(float), 0);
  data = static_cast<float *>(memory);
}

PageLockedArray::~PageLockedArray() { function<int(void *)>(Gpu::get().driver.library, "cuMemFreeHost")(data); }

DriverGraph::DriverGraph() { Checked<void **, unsigned>(library_, "cuGraphCreate")(&graph_, 0); }

DriverGraph::~DriverGraph() {
  if (executable_) function<int(void *)>(library_, "cuGraphExecDestroy")(executable_);
  function<int(void *)>(library_, "cuGraphDestroy")(graph_);
}

void DriverGraph::append(const KernelNode &node) {
  void *before = last_;
  Checked<void **, void *, void **, size_t, const KernelNode *>(library_, "cuGraphAddKernelNode_v2")(
      &last_, graph_, before ? &before : nullptr, before ? 1 : 0, &node);
}

void DriverGraph::instantiate() {
  Checked<void **, void *, unsigned long long>(library_, "cuGraphInstantiateWithFlags")(&executable_, graph_, 0);
}

CufftPlan::CufftPlan(int length) {
  Checked<int *, int, int, int>(library_, "cufftPlan1d")(&handle_, length, kComplexToComplex, 1);
  Checked<int, void *>(library_, "cufftSetStream")(handle_, Gpu::get().driver_stream);
}

CufftPlan::~CufftPlan() { function<int(int)>(library_, "cufftDestroy")(handle_); }

std::optional<Contender> fftw_contender(const Floats &signal, int length) {
  void *fftw = find_library({"libfftw3f.so.3"});
  if (!fftw || is_alone()) return std::nullopt;
  constexpr int kForward = -1;
  constexpr unsigned kMeasure = 0;
  const auto aligned = [&] {
    void *memory = function<void *(size_t)>(fftw, "fftwf_malloc")(signal.size() * sizeof(float));
    return std::shared_ptr<float>(static_cast<float *>(memory), function<void(void *)>(fftw, "fftwf_free"));
  };
  const auto in = aligned(), out = aligned();
  using PlanMany = void *(int, const int *, int, float *, const int *, int, int, float *, const int *, int, int, int,
                          unsigned);
  const int rows = static_cast<int>(signal.size() / 2 / length);
  const std::shared_ptr<void> plan(
      function<PlanMany>(fftw, "fftwf_plan_many_dft")(1, &length, rows, in.get(), nullptr, 1, length, out.get(),
                                                      nullptr, 1, length, kForward, kMeasure),
      function<void(void *)>(fftw, "fftwf_destroy_plan"));
  std::copy(signal.begin(), signal.end(), in.get());  // planning overwrites the arrays
  const auto execute = function<void(void *)>(fftw, "fftwf_execute");
  return Contender{"FFTW", loop([execute, plan, in, out](size_t) { execute(plan.get()); })};
}
