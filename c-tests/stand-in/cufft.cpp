// The stand-in cuFFT's plans and its checks of their use.
#include "cufft.hpp"

#include "cufft_controls.h"
#include "kernel/interface.hpp"
#include "stand_in.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <link.h>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORT extern "C" __attribute__((visibility("default")))

extern "C" {
int cuCtxGetCurrent(uintptr_t *context);
int cuMemAlloc_v2(char **address, size_t bytes);
int cuMemFree_v2(char *address);
int cuStreamQuery(uintptr_t stream);
int cuCtxSynchronize();
}

namespace cufft {
namespace {

enum Status { success = 0, invalid_plan = 1, invalid_value = 4, no_workspace = 13, nvjitlink_failure = 19 };
enum Type { r2c = 0x2a, c2r = 0x2c, c2c = 0x29, d2z = 0x6a, z2d = 0x6c, z2z = 0x69 };
constexpr size_t table_bytes = 4096;
constexpr long long most_points_in_one_kernel = 4096;

struct Plan {
  uintptr_t context = 0, stream = 0;
  enum { created, made, failed } state = created;
  bool allocates = true;
  int type = 0, callback_types[2] = {-1, -1};
  Job job = {};
  std::mutex in_use;
};

struct Library {
  std::mutex lock;
  std::map<int, std::shared_ptr<Plan>> plans;
  std::map<std::string, uint64_t> calls;
  std::map<std::string, int> failures;
  std::atomic<bool> is_stalled{false}, has_shut_down{false};
  int last_handle = 0;
};
// Never destroyed, since plans may be freed from an exit handler.
Library &library = *new Library;
#define LOCKED std::lock_guard<std::mutex> locked(library.lock)

void require_proper_use(bool condition, const char *problem) {
  if (condition) return;
  printf("FAIL stand-in cuFFT: %s\n", problem);
  fflush(stdout);
  abort();
}

uintptr_t current_context() {
  uintptr_t context = 0;
  while (cuCtxGetCurrent(&context) != 0) continue;  // a test may have made this call fail
  require_proper_use(context, "no context is current, so cuFFT would start one on GPU 0");
  return context;
}

int count_call(const char *function) {
  LOCKED;
  library.calls[function]++;
  auto failure = library.failures.extract(function);
  return failure ? failure.mapped() : success;
}

template <class Body>
int with_plan(const char *function, int handle, Body body) {
  std::shared_ptr<Plan> plan;
  {
    LOCKED;
    require_proper_use(library.plans.count(handle), "the plan does not exist");
    plan = library.plans[handle];
  }
  std::unique_lock<std::mutex> alone(plan->in_use, std::try_to_lock);
  require_proper_use(alone.owns_lock(), "two threads use one plan");
  require_proper_use(current_context() == plan->context, "the plan is of another context");
  int status = count_call(function);
  return status ? status : body(*plan);
}

// False if the embedding is smaller than the data.
bool describe(Side &side, const Job &job, bool is_halved, int rank, const long long *embedding, long long stride,
              long long distance) {
  if (!embedding) stride = 1;
  bool fits = stride > 0;
  for (int axis = most_axes; axis-- > 0;) {
    int listed = axis - (most_axes - rank);
    side.lengths[axis] = is_halved && axis == most_axes - 1 ? job.lengths[axis] / 2 + 1 : job.lengths[axis];
    side.strides[axis] = stride;
    long long room = embedding && listed >= 0 ? embedding[listed] : side.lengths[axis];
    fits &= room >= side.lengths[axis];
    stride *= room;
  }
  side.distance = embedding ? distance : stride;
  return fits && side.distance > 0;
}

// In place, the two sides must step alike, and real rows must be padded to the length of the complex ones.
bool lines_coincide(const Job &job) {
  long long in = job.input.is_real ? 1 : 2, out = job.output.is_real ? 1 : 2;
  bool coincide = job.input.distance * in == job.output.distance * out && job.input.strides[2] == job.output.strides[2];
  for (int axis : {0, 1})
    coincide &= job.lengths[axis] == 1 || job.input.strides[axis] * in == job.output.strides[axis] * out;
  return coincide;
}

int execute(int handle, Type type, char *input, char *output, int sign) {
  return with_plan("cufftExec", handle, [&](Plan &plan) -> int {
    if (plan.state != Plan::made || plan.type != type) return invalid_plan;
    Job job = plan.job;
    job.input.data = input, job.output.data = output, job.sign = sign;
    if (((uintptr_t)input | (uintptr_t)output) % (job.is_double ? 16 : 8) || abs(sign) != 1) return invalid_value;
    if (job.work_bytes && !job.work_area) return no_workspace;
    require_proper_use(input != output || lines_coincide(job), "the layouts do not allow a transform in place");
    return stand_in()->enqueue(plan.stream, run, &job, sizeof job) ? int(CUFFT_EXEC_FAILED) : success;
  });
}

// The stand-in NVRTC hides its symbols, so this reads the image's own table. cuFFT wants a C++ name, too.
void *load_callback(const std::string &name, const char *image) {
  emulated::ImageHeader header;
  memcpy(&header, image, sizeof header);
  if (memcmp(header.magic, emulated::image_magic, sizeof header.magic) != 0) return nullptr;
  std::string code(image + sizeof header, header.bytes), mangled = "_Z" + std::to_string(name.size()) + name + "Pvy";
  // The file stays open, since the loader knows a library by its path.
  int file = memfd_create("callback", MFD_CLOEXEC);
  if (write(file, code.data(), code.size()) != ssize_t(code.size())) return nullptr;
  auto *loaded = (link_map *)dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
  auto *elf = (const Elf64_Ehdr *)code.data();
  auto *sections = (const Elf64_Shdr *)&code[elf->e_shoff];
  for (auto *section = sections; loaded && section < sections + elf->e_shnum; section++) {
    if (section->sh_type != SHT_SYMTAB) continue;
    auto *symbols = (const Elf64_Sym *)&code[section->sh_offset];
    for (auto *symbol = symbols; symbol < symbols + section->sh_size / sizeof *symbol; symbol++) {
      std::string found = &code[sections[section->sh_link].sh_offset + symbol->st_name];
      if (found.rfind(mangled, 0) == 0 && found.find('.') == found.npos)
        return (void *)(loaded->l_addr + symbol->st_value);
    }
  }
  return nullptr;
}

// Tables go through the default stream, and those of a length with a large prime factor wait for the whole context.
bool sends_tables(const Job &job) {
  constexpr int legacy_stream = 1, not_ready = 600;
  long long rest = job.lengths[0] * job.lengths[1] * job.lengths[2];
  for (int factor = 2; factor <= 127; factor++) {
    while (rest % factor == 0) rest /= factor;
  }
  int status = cuStreamQuery(legacy_stream);
  return (status == 0 || status == not_ready) && (rest == 1 || cuCtxSynchronize() == 0);
}

int callback_type(const Side &side, bool is_double, int index) { return 4 * index + 2 * side.is_real + is_double; }

uint64_t calls(const char *function) {
  LOCKED;
  return library.calls[function];
}

void reset_counts() {
  LOCKED;
  library.calls.clear();
}

void fail(const char *function, int status) {
  LOCKED;
  library.failures[function] = status;
}

void stall_planning(int stalled) { library.is_stalled = stalled; }

uint64_t live_plans() {
  LOCKED;
  return library.plans.size();
}

}  // namespace

EXPORT const cufft_control stand_in_cufft_controls = {calls, reset_counts, fail, stall_planning, live_plans};

EXPORT int cufftGetVersion(int *version) { return *version = 12000, success; }

EXPORT int cufftCreate(int *handle) {
  if (int status = count_call(__func__)) return status;
  auto plan = std::make_shared<Plan>();
  plan->context = current_context();
  LOCKED;
  library.plans[ *handle = ++library.last_handle] = plan;
  return success;
}

EXPORT int cufftDestroy(int handle) {
  return with_plan(__func__, handle, [&](Plan &plan) {
    if (plan.job.tables) cuMemFree_v2(plan.job.tables);
    LOCKED;
    return library.plans.erase(handle), success;
  });
}

EXPORT int cufftSetAutoAllocation(int handle, int allocates) {
  return with_plan(__func__, handle, [&](Plan &plan) { return plan.allocates = allocates, success; });
}

EXPORT int cufftSetStream(int handle, uintptr_t stream) {
  return with_plan(__func__, handle, [&](Plan &plan) { return plan.stream = stream, success; });
}

EXPORT int cufftSetWorkArea(int handle, char *area) {
  return with_plan(__func__, handle, [&](Plan &plan) { return plan.job.work_area = area, success; });
}

EXPORT int cufftXtSetJITCallback(int handle, const char *name, const char *image, size_t, int type, void **data) {
  return with_plan(__func__, handle, [&](Plan &plan) {
    if (plan.state != Plan::created || type < 0 || type > 7) return invalid_plan;
    Side &side = type < 4 ? plan.job.input : plan.job.output;
    side.callback = load_callback(name, image), side.callback_data = data ? *data : nullptr;
    plan.callback_types[type / 4] = type;
    return side.callback ? success : nvjitlink_failure;
  });
}

EXPORT int cufftMakePlanMany64(int handle, int rank, long long *lengths, long long *input_embedding,
                               long long input_stride, long long input_distance, long long *output_embedding,
                               long long output_stride, long long output_distance, int type, long long batch,
                               size_t *work_bytes) {
  return with_plan(__func__, handle, [&](Plan &plan) -> int {
    require_proper_use(plan.state == Plan::created, "a plan is made once, even if that failed");
    require_proper_use(!plan.allocates, "the stand-in allocates no work areas");
    static const int at_exit = atexit([] { library.has_shut_down = true; });
    while (library.is_stalled) usleep(1000);
    require_proper_use(at_exit == 0 && !library.has_shut_down, "the exit handlers ran before or during planning");
    plan.state = Plan::failed, plan.type = type;
    if (rank < 1 || rank > most_axes || batch < 1 || !input_embedding != !output_embedding) return invalid_value;
    Job &job = plan.job;
    job.batch = batch, job.is_double = type == d2z || type == z2d || type == z2z;
    job.input.is_real = type == r2c || type == d2z, job.output.is_real = type == c2r || type == z2d;
    long long points = 1;
    for (int axis = 0; axis < most_axes; axis++) {
      points *= job.lengths[axis] = axis < most_axes - rank ? 1 : lengths[axis - (most_axes - rank)];
      if (job.lengths[axis] < 1) return CUFFT_INVALID_SIZE;
    }
    if (!describe(job.input, job, job.output.is_real, rank, input_embedding, input_stride, input_distance) ||
        !describe(job.output, job, job.input.is_real, rank, output_embedding, output_stride, output_distance)) {
      return invalid_value;
    }
    for (int index : {0, 1}) {
      const Side &side = index ? job.output : job.input;
      if (side.callback && plan.callback_types[index] != callback_type(side, job.is_double, index))
        return nvjitlink_failure;
    }
    if (!sends_tables(job)) return CUFFT_INTERNAL_ERROR;
    if (int status = cuMemAlloc_v2(&job.tables, table_bytes))
      return status == 2 ? CUFFT_ALLOC_FAILED : CUFFT_INTERNAL_ERROR;
    bool is_one_kernel = rank == 1 && points <= most_points_in_one_kernel && (points & (points - 1)) == 0;
    *work_bytes = job.work_bytes = is_one_kernel ? 0 : points * batch * (job.is_double ? 16 : 8);
    return plan.state = Plan::made, success;
  });
}

EXPORT int cufftExecC2C(int plan, char *in, char *out, int sign) { return execute(plan, c2c, in, out, sign); }
EXPORT int cufftExecZ2Z(int plan, char *in, char *out, int sign) { return execute(plan, z2z, in, out, sign); }
EXPORT int cufftExecR2C(int plan, char *in, char *out) { return execute(plan, r2c, in, out, -1); }
EXPORT int cufftExecD2Z(int plan, char *in, char *out) { return execute(plan, d2z, in, out, -1); }
EXPORT int cufftExecC2R(int plan, char *in, char *out) { return execute(plan, c2r, in, out, 1); }
EXPORT int cufftExecZ2D(int plan, char *in, char *out) { return execute(plan, z2d, in, out, 1); }

}  // namespace cufft
