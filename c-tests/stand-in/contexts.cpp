// Devices and contexts.
#include "driver.hpp"

#include <cstdio>

namespace emulated {
namespace {

thread_local Handle current = 0;

Device &device_at(int ordinal) {
  require(ordinal >= 0 && size_t(ordinal) < driver.devices.size(), invalid_device);
  return driver.devices[ordinal];
}

Handle new_context(int device) {
  auto context = std::make_shared<Context>(Context{device, success, std::make_shared<Stream>()});
  return context->default_stream->context = add(driver.contexts, context);
}

}  // namespace

Context &healthy(Handle handle) {
  Context &context = *find(driver.contexts, handle);
  require(context.fault == success, context.fault);
  return context;
}

Handle current_context() {
  require_proper_use(current != 0, invalid_context, "no context is current");
  healthy(current);
  return current;
}

void require_current(Handle context) {
  require_proper_use(current_context() == context, invalid_context, "an object is not of the current context");
}

EXPORT int cuGetErrorName(int status, const char **name) {
  static const auto &names = *new std::map<int, const char *>{
      {success, "CUDA_SUCCESS"},
      {invalid_value, "CUDA_ERROR_INVALID_VALUE"},
      {out_of_memory, "CUDA_ERROR_OUT_OF_MEMORY"},
      {no_device, "CUDA_ERROR_NO_DEVICE"},
      {invalid_device, "CUDA_ERROR_INVALID_DEVICE"},
      {invalid_image, "CUDA_ERROR_INVALID_IMAGE"},
      {invalid_context, "CUDA_ERROR_INVALID_CONTEXT"},
      {no_binary_for_gpu, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
      {invalid_handle, "CUDA_ERROR_INVALID_HANDLE"},
      {illegal_state, "CUDA_ERROR_ILLEGAL_STATE"},
      {not_found, "CUDA_ERROR_NOT_FOUND"},
      {not_ready, "CUDA_ERROR_NOT_READY"},
      {illegal_address, "CUDA_ERROR_ILLEGAL_ADDRESS"},
      {launch_out_of_resources, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"},
      {misaligned_address, "CUDA_ERROR_MISALIGNED_ADDRESS"},
      {cooperative_launch_too_large, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE"},
      {launch_failed, "CUDA_ERROR_LAUNCH_FAILED"},
      {capture_unsupported, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"},
      {capture_invalidated, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED"},
      {capture_isolation, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION"},
      {captured_event, "CUDA_ERROR_CAPTURED_EVENT"},
      {999, "CUDA_ERROR_UNKNOWN"},
  };
  auto found = names.find(status);
  *name = found == names.end() ? nullptr : found->second;
  return *name ? success : invalid_value;
}

EXPORT int cuInit(unsigned) { DRIVER_CALL({ require(!driver.devices.empty(), no_device); }); }
EXPORT int cuDriverGetVersion(int *version) {
  DRIVER_CALL({ *version = number_from_environment("STAND_IN_VERSION", 13000); });
}
// A real NVRTC asks for the driver's private functions, for its own cache, and does without them.
EXPORT int cuGetExportTable(const void **, const void *) { return invalid_value; }
EXPORT int cuDeviceGetCount(int *count) { DRIVER_CALL({ *count = int(driver.devices.size()); }); }
EXPORT int cuDeviceTotalMem_v2(size_t *bytes, int device) { DRIVER_CALL({ *bytes = device_at(device).capacity; }); }

EXPORT int cuDeviceGet(int *device, int ordinal) {
  DRIVER_CALL({
    device_at(ordinal);
    *device = ordinal;
  });
}

EXPORT int cuDeviceGetName(char *name, int room, int device) {
  DRIVER_CALL({ snprintf(name, room, "Stand-in GPU %d", device); });
}

EXPORT int cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
  enum { multiprocessors = 16, capability_major = 75, capability_minor = 76, shared_bytes_by_opting_in = 97 };
  const unsigned capability = capability_of(device);
  const std::map<unsigned, int> known = {{multiprocessors, 132},
                                         {capability_major, capability / 10},
                                         {capability_minor, capability % 10},
                                         {shared_bytes_by_opting_in, max_shared_bytes}};
  DRIVER_CALL({
    device_at(device);
    require_proper_use(known.count(attribute), invalid_value, "the stand-in lacks this attribute");
    *value = known.at(attribute);
  });
}

EXPORT int cuDevicePrimaryCtxRetain(Handle *context, int ordinal) {
  DRIVER_CALL({
    Device &device = device_at(ordinal);
    if (!device.primary_context) device.primary_context = new_context(ordinal);
    *context = device.primary_context;
  });
}

EXPORT int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
  DRIVER_CALL({
    *flags = 0;
    *active = device_at(device).primary_context != 0;
  });
}

EXPORT int cuCtxCreate_v2(Handle *context, unsigned, int device) {
  DRIVER_CALL({
    device_at(device);
    *context = current = new_context(device);
  });
}

EXPORT int cuCtxDestroy_v2(Handle context) {
  DRIVER_CALL({
    wait_for_context(context);
    take(driver.contexts, context);
    if (current == context) current = 0;
  });
}

EXPORT int cuCtxGetCurrent(Handle *context) { DRIVER_CALL({ *context = current; }); }
EXPORT int cuCtxGetDevice(int *device) { DRIVER_CALL({ *device = healthy(current_context()).device; }); }

EXPORT int cuCtxSetCurrent(Handle context) {
  DRIVER_CALL({
    if (context) find(driver.contexts, context);
    current = context;
  });
}

EXPORT int cuCtxSynchronize() {
  DRIVER_CALL({
    // No capture mode allows this.
    for (const auto &capture : driver.captures) {
      if (capture->context == current_context()) spoil(*capture, capture_unsupported);
    }
    wait_for_context(current_context());
  });
}

}  // namespace emulated
