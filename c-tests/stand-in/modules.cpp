// Modules, which are shared objects from the stand-in's NVRTC, and kernel launches.
#include "driver.hpp"

#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <unistd.h>

namespace emulated {
namespace {

constexpr unsigned max_threads = 1024, most_blocks_across = 65535;

struct alignas(64) Arguments {
  char bytes[4096];
};

const bool is_idle = number_from_environment("STAND_IN_IDLE", 0);

void *open_image(const char *image) {
  if (is_idle) return nullptr;
  ImageHeader header;
  require(strncmp(image, image_magic, sizeof image_magic) == 0, invalid_image);
  memcpy(&header, image, sizeof header);
  const unsigned own = capability_of(healthy(current_context()).device);
  require(header.capability == 0 || header.capability == own, no_binary_for_gpu);
  // The loader knows a library by its path, so no path may come up twice.
  std::string path = std::filesystem::temp_directory_path() / ("stand-in-" + std::to_string(new_handle()) + "-XXXXXX");
  int file = mkstemp(path.data());
  require(file >= 0, out_of_memory);
  bool is_written = write(file, image + sizeof header, header.bytes) == ssize_t(header.bytes);
  close(file);
  void *library = is_written ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  unlink(path.c_str());
  require(library, invalid_image);
  return library;
}

// The stand-in NVRTC makes each __shared__ variable thread-local.
unsigned static_shared_bytes_of(const char *image) {
  if (is_idle) return 0;
  const char *code = image + sizeof(ImageHeader);
  ElfW(Ehdr) file;
  memcpy(&file, code, sizeof file);
  for (unsigned k = 0; k < file.e_phnum; k++) {
    ElfW(Phdr) segment;
    memcpy(&segment, code + file.e_phoff + k * sizeof segment, sizeof segment);
    if (segment.p_type == PT_TLS) return segment.p_memsz;
  }
  return 0;
}

size_t gather(Arguments &arguments, const Entry &entry, void **each, void **packed) {
  unsigned count = entry.parameter_count;
  size_t bytes = count ? entry.offsets[count - 1] + entry.sizes[count - 1] : 0;
  require(bytes <= sizeof arguments.bytes && !(each && packed) && (each || packed || count == 0), invalid_value);
  for (unsigned k = 0; each && k < count; k++) memcpy(arguments.bytes + entry.offsets[k], each[k], entry.sizes[k]);
  if (packed) {
    require(packed[0] == (void *)1 && packed[2] == (void *)2 && !packed[4], invalid_value);
    require(*(const size_t *)packed[3] == bytes, launch_out_of_resources);
    memcpy(arguments.bytes, packed[1], bytes);
  }
  return bytes;
}

bool fits_device(const Launch &launch, const Function &function) {
  auto [blocks, threads, shared_bytes] = launch;
  uint64_t thread_count = uint64_t{threads.x} * threads.y * threads.z;
  return thread_count >= 1 && thread_count <= max_threads && threads.z <= 64 && blocks.x - 1 < INT32_MAX &&
         blocks.y - 1 < most_blocks_across && blocks.z - 1 < most_blocks_across &&
         shared_bytes <= function.max_dynamic_shared_bytes;
}

}  // namespace

Module::~Module() {
  if (library) dlclose(library);
}

Work kernel_work(Handle handle, const Launch &launch, void **each, void **packed) {
  Shared<Function> function = find(driver.functions, handle);
  require_current(function->module->context);
  require(fits_device(launch, *function), invalid_value);
  auto arguments = std::make_shared<Arguments>();
  Work work;
  work.run = [] { return success; };
  if (is_idle) return work;
  work.addresses = words_of(arguments->bytes, gather(*arguments, *function->entry, each, packed));
  for (Address address : work.addresses) {
    const Allocation *memory = allocation_at(address);
    if (!memory || memory->page_locked || memory->is_managed) continue;
    bool is_reachable = memory->device == healthy(current_context()).device;
    require_proper_use(is_reachable, invalid_value, "an argument points into another device's memory");
  }
  work.module = function->module;
  work.run = [entry = function->entry, launch, arguments] { return run_kernel(*entry, launch, arguments->bytes); };
  return work;
}

EXPORT int cuModuleLoadData(Handle *module, const char *image) {
  DRIVER_CALL({
    Handle context = current_context();
    require_no_strict_capture();
    Shared<Module> loaded(new Module{context, open_image(image), static_shared_bytes_of(image)});
    *module = add(driver.modules, loaded);
  });
}

EXPORT int cuModuleUnload(Handle handle) {
  DRIVER_CALL({
    require_current(find(driver.modules, handle)->context);
    require_no_strict_capture();
    Shared<Module> module = take(driver.modules, handle);
    module->unloaded = true;
    for (Address variable : module->variables) driver.allocations.erase(variable);
    if (any_queued([&](const Work &work) { return work.module == module; })) report_misuse("its kernel is queued");
    for (auto entry = driver.functions.begin(); entry != driver.functions.end();) {
      entry = entry->second->module == module ? driver.functions.erase(entry) : std::next(entry);
    }
    wait_for_context(module->context);
  });
}

EXPORT int cuModuleGetFunction(Handle *function, Handle handle, const char *name) {
  DRIVER_CALL({
    Shared<Module> module = find(driver.modules, handle);
    auto entry = (const Entry *)dlsym(module->library, (std::string("stand_in_entry_") + name).c_str());
    // The second look-up fails for a kernel that is not extern "C".
    require(is_idle || (entry && dlsym(module->library, name)), not_found);
    unsigned declared = module->static_shared_bytes;
    unsigned left = plain_shared_bytes - std::min(declared, plain_shared_bytes);
    *function = add(driver.functions, std::make_shared<Function>(Function{module, entry, declared, left}));
  });
}

EXPORT int cuModuleGetGlobal_v2(void **address, size_t *bytes, Handle module, const char *name) {
  DRIVER_CALL({
    if (is_idle) return void(*bytes = 64);
    Module &owner = *find(driver.modules, module);
    void *found = dlsym(owner.library, name);
    Dl_info place;
    ElfW(Sym) *symbol = nullptr;
    require(found && dladdr1(found, &place, (void **)&symbol, RTLD_DL_SYMENT) && symbol, not_found);
    if (name != std::string("spry__accumulator")) {
      driver.allocations[Address(found)] = {symbol->st_size, healthy(owner.context).device, false};
      owner.variables.push_back(Address(found));
    }
    if (address) *address = found;
    if (bytes) *bytes = symbol->st_size;
  });
}

EXPORT int cuFuncGetParamInfo(Handle function, size_t index, size_t *offset, size_t *bytes) {
  DRIVER_CALL({
    require(!is_idle, invalid_value);
    const Entry &entry = *find(driver.functions, function)->entry;
    require(index < entry.parameter_count, invalid_value);
    *offset = entry.offsets[index];
    *bytes = entry.sizes[index];
  });
}

EXPORT int cuFuncGetAttribute(unsigned *value, unsigned attribute, Handle function) {
  constexpr unsigned static_shared_bytes = 1;
  DRIVER_CALL({
    require_proper_use(attribute == static_shared_bytes, invalid_value, "the stand-in lacks this attribute");
    *value = find(driver.functions, function)->static_shared_bytes;
  });
}

EXPORT int cuFuncSetAttribute(Handle handle, unsigned attribute, unsigned value) {
  constexpr unsigned max_dynamic_shared_bytes = 8;
  DRIVER_CALL({
    Function &function = *find(driver.functions, handle);
    require(attribute == max_dynamic_shared_bytes, invalid_value);
    require(value <= max_shared_bytes - function.static_shared_bytes, invalid_value);
    if (value < function.max_dynamic_shared_bytes) report_misuse("a lower limit can fail another thread's launch");
    function.max_dynamic_shared_bytes = value;
  });
}

// The start of CUlaunchConfig.
struct LaunchConfig {
  Launch launch;
  Handle stream;
  // The first word of an attribute says which it is, and the third has its value.
  const unsigned *attributes;
  unsigned attribute_count;
};

EXPORT int cuLaunchKernelEx(const LaunchConfig *config, Handle function, void **each, void **packed) {
  DRIVER_CALL({
    Shared<Stream> stream = stream_of(config->stream);
    require_current(stream->context);
    constexpr unsigned cooperative = 2, most_resident_blocks = 32 * 132;
    const bool is_cooperative =
        config->attribute_count > 0 && config->attributes[0] == cooperative && config->attributes[2];
    require(!is_cooperative || config->launch.blocks.x <= most_resident_blocks, cooperative_launch_too_large);
    submit(stream, kernel_work(function, config->launch, each, packed));
  });
}

}  // namespace emulated
