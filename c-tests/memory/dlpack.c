/* DLPack from C: ownership, and tensors that no well-behaved producer makes. */
#include "stand-in/cuda_calls.h"
#include "stand-in/fixtures.h"

/* DLPack 1.0, with its nested structs laid flat. */
typedef struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void *owner;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  void *data;
  int32_t device_type, device_id, rank;
  spry_dtype dtype;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} tensor;

enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_VULKAN = 7, DLPACK_MANAGED = 13, DLPACK_READ_ONLY = 1 };

static int deletions;
static int32_t values[] = {0, 1, 2, 3, 4, 5};
static int64_t six[] = {6};

static void count_deletion(tensor *self) { deletions += self->major > 0; }

static tensor host_tensor(void) {
  deletions = 0;
  return (tensor){1, 0, NULL, count_deletion, 0, values, DLPACK_CPU, 0, 1, SPRY_INT32, six, NULL, 0};
}

static void an_export_describes_the_view_and_outlives_its_handles(void) {
  uint64_t before = counter("memory.bytes_in_use");
  size_t mark = owned_mark();
  spry_buffer view = new_view(upload(SPRY_INT32, SHAPE(6), values), SHAPE(2, 2), STRIDES(-1, 3), 2);
  char *address = address_of(test_stream(), view);
  tensor *exported = NULL;
  REQUIRE(OK(spry_buffer_to_dlpack(test_stream(), view, &exported)));
  free_since(mark);
  CHECK(exported->major == 1 && exported->flags == 0 && exported->dtype == SPRY_INT32 && exported->rank == 2);
  CHECK_EQ(exported->device_type, on_gpu() ? DLPACK_CUDA : DLPACK_CPU);
  CHECK((char *)exported->data + exported->byte_offset == address);
  CHECK(exported->shape[0] == 2 && exported->shape[1] == 2 && exported->strides[0] == -1 && exported->strides[1] == 3);
  CHECK(counter("memory.bytes_in_use") > before);

  spry_buffer again = {0};
  REQUIRE(OK(spry_buffer_from_dlpack(test_stream(), exported, &again)));
  CHECK_VALUES(again, int32_t, 2, 5, 1, 4);
  OK(spry_buffer_free(again));
  OK(spry_stream_sync(test_stream()));
  CHECK_EQ(counter("memory.bytes_in_use"), before);
}

static void an_import_honours_offset_and_flags_and_deletes_once(void) {
  spry_stream cpu = new_stream("cpu");
  tensor given = host_tensor(), *exported = NULL;
  given.byte_offset = 8, given.shape = (int64_t[]){4}, given.flags = DLPACK_READ_ONLY;
  spry_buffer buffer = {0};
  REQUIRE(OK(spry_buffer_from_dlpack(cpu, &given, &buffer)));
  CHECK(data_of(buffer, SPRY_ACCESS_READ) == values + 2);
  CHECK(info_of(buffer).flags & SPRY_BUFFER_READ_ONLY);
  OK(spry_buffer_to_dlpack(cpu, buffer, &exported));
  OK(spry_buffer_free(buffer));
  REQUIRE(CHECK(exported && exported->flags & DLPACK_READ_ONLY));
  CHECK_EQ(deletions, 0);
  exported->deleter(exported);
  OK(spry_stream_sync(cpu));
  CHECK_EQ(deletions, 1);
}

static void a_tensor_needs_no_deleter_shape_or_data_that_it_does_not_use(void) {
  spry_stream cpu = new_stream("cpu");
  tensor scalar = host_tensor(), empty = host_tensor();
  scalar.deleter = NULL, scalar.rank = 0, scalar.shape = NULL, scalar.data = values + 5;
  empty.deleter = NULL, empty.shape = (int64_t[]){0}, empty.data = NULL;
  spry_buffer buffer = {0};
  if (OK(spry_buffer_from_dlpack(cpu, &scalar, &buffer))) CHECK_HOLDS(cpu, buffer, 5);
  OK(spry_buffer_free(buffer));
  if (OK(spry_buffer_from_dlpack(cpu, &empty, &buffer))) CHECK_EQ(info_of(buffer).size, 0);
  OK(spry_buffer_free(buffer));
}

/* DLPack gives managed memory the device 0, whichever GPU uses it. */
static void managed_memory_serves_every_gpu(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  enum { ATTACH_GLOBAL = 1 };
  tensor given = host_tensor();
  size_t devices = 0;
  given.device_type = DLPACK_MANAGED, given.deleter = NULL;
  use_primary_context(test_ordinal());
  REQUIRE(CU(cuMemAllocManaged, &given.data, sizeof values, ATTACH_GLOBAL));
  memset(given.data, 0, sizeof values);
  OK(spry_device_count(&devices));
  for (int gpu = 0; gpu < (int)devices - 1; gpu++) {
    spry_stream stream = new_stream(formatted("cuda:%d", gpu));
    spry_buffer buffer = {0};
    if (!OK(spry_buffer_from_dlpack(stream, &given, &buffer))) continue;
    OK(add(stream, buffer, 1, buffer));
    CHECK_HOLDS(stream, buffer, gpu + 1);
    OK(spry_buffer_free(buffer));
  }
  CU(cuMemFree_v2, given.data);
}

#define CHECK_TENSOR_REFUSED(stream, change, code, words)                \
  do {                                                                   \
    tensor given = host_tensor();                                        \
    spry_buffer out = {1};                                               \
    given.change;                                                        \
    REFUSED(spry_buffer_from_dlpack(stream, &given, &out), code, words); \
    OK(spry_stream_sync(stream));                                        \
    CHECK(out.id == 0 && deletions == 0);                                \
  } while (0)

static void a_refused_tensor_stays_the_callers(void) {
  spry_stream cpu = new_stream("cpu");
  CHECK_TENSOR_REFUSED(cpu, major = 2, SPRY_ERROR_UNSUPPORTED, "version");
  CHECK_TENSOR_REFUSED(cpu, device_type = DLPACK_VULKAN, SPRY_ERROR_UNSUPPORTED, "device");
  CHECK_TENSOR_REFUSED(cpu, dtype = 0x42002, SPRY_ERROR_ARGUMENT, "dtype");
  CHECK_TENSOR_REFUSED(cpu, rank = -1, SPRY_ERROR_ARGUMENT, "rank|ndim");
  CHECK_TENSOR_REFUSED(cpu, rank = SPRY_MAX_RANK + 1, SPRY_ERROR_ARGUMENT, "rank|ndim");
  CHECK_TENSOR_REFUSED(cpu, shape = NULL, SPRY_ERROR_ARGUMENT, "shape");
  CHECK_TENSOR_REFUSED(cpu, shape = (int64_t[]){-6}, SPRY_ERROR_ARGUMENT, "shape");
  CHECK_TENSOR_REFUSED(cpu, strides = (int64_t[]){INT64_MIN}, SPRY_ERROR_ARGUMENT, "strides");
  CHECK_TENSOR_REFUSED(cpu, data = NULL, SPRY_ERROR_ARGUMENT, "data");
  CHECK_TENSOR_REFUSED(cpu, byte_offset = 1, SPRY_ERROR_ARGUMENT, "align");
  if (on_gpu()) CHECK_TENSOR_REFUSED(test_stream(), minor = 0, SPRY_ERROR_ARGUMENT, "cpu cuda");
}

TEST_MAIN(CASE(an_export_describes_the_view_and_outlives_its_handles),
          CASE(an_import_honours_offset_and_flags_and_deletes_once),
          CASE(a_tensor_needs_no_deleter_shape_or_data_that_it_does_not_use), CASE(managed_memory_serves_every_gpu),
          CASE(a_refused_tensor_stays_the_callers))
