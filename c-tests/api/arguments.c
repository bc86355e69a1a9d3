/* Bad dtypes, shapes, sizes, byte counts, enumerations and structs are errors that name the cause. */
#include "support/check.h"
#include "support/dtypes.h"
#include "support/samples.h"

static float host[64];

/* Through each call that makes a buffer from a dtype and a shape. */
static void creation_is_refused(spry_dtype dtype, const int64_t *shape, size_t rank, const char *words) {
  spry_stream stream = test_stream(), cpu = new_stream("cpu");
  spry_buffer out[4] = {{1}, {1}, {1}, {1}};
  uint64_t in_use = counter("memory.bytes_in_use");
  BAD(spry_buffer_create(stream, dtype, shape, rank, &out[0]), words);
  BAD(spry_buffer_create_shared(stream, dtype, shape, rank, &out[1]), words);
  BAD(spry_buffer_from_host(stream, dtype, shape, rank, host, 4, &out[2]), words);
  BAD(spry_buffer_import(cpu, dtype, shape, NULL, rank, host, 4, 0, NULL, NULL, &out[3]), words);
  for (size_t k = 0; k < COUNT(out); k++) CHECK_EQ(out[k].id, 0);
  CHECK_EQ(counter("memory.bytes_in_use"), in_use);
}

static void bad_dtypes(void) {
  const spry_dtype four_lanes = 0x42002, no_lanes = 0x02002, float24 = 0x11802, opaque = 0x14003;
  const spry_dtype dtypes[] = {0, four_lanes, no_lanes, float24, opaque, UINT32_MAX};
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(4), host), out;
  for (size_t k = 0; k < COUNT(dtypes); k++) {
    context("dtype 0x%x", dtypes[k]);
    spry_arg scalar = spry_arg_make(SPRY_ARG_SCALAR, dtypes[k], 0, 0);
    CHECK(spry_dtype_name(dtypes[k]) == NULL);
    creation_is_refused(dtypes[k], SHAPE(1), "dtype");
    BAD(spry_buffer_reinterpret(x, dtypes[k], &out), "dtype");
    BAD(spry_fill(test_stream(), x, scalar), "dtype");
    BAD(spry_launch(test_stream(), twice(), ARGS(scalar, BUF(x))), "dtype");
    BAD(spry_launch_host(test_stream(), twice(), ARGS(spry_arg_host(dtypes[k], host, 4), BUF(x))), "dtype");
  }
}

static void dtypes_have_names(void) {
  for (size_t k = 0; k < DTYPE_COUNT; k++) {
    const char *name = spry_dtype_name(DTYPES[k].dtype);
    CHECKF(name && strcmp(name, DTYPES[k].name) == 0, "%s is named %s", DTYPES[k].name, name ? name : "nothing");
  }
}

static void bad_shapes(void) {
  int64_t ones[SPRY_MAX_RANK + 1];
  for (size_t axis = 0; axis < COUNT(ones); axis++) ones[axis] = 1;
  creation_is_refused(SPRY_FLOAT32, SHAPE(3, -7), "-7");
  creation_is_refused(SPRY_FLOAT32, SHAPE(0, -7), "-7");
  creation_is_refused(SPRY_FLOAT32, SHAPE(-1, -1), "-1");
  creation_is_refused(SPRY_FLOAT32, ones, 33, "33 32");
  creation_is_refused(SPRY_FLOAT32, ones, SIZE_MAX, "32");
}

static void sizes_that_overflow(void) {
  const char *words = "overflow|large|big";
  creation_is_refused(SPRY_UINT8, SHAPE(1ll << 32, 1ll << 32), words);
  creation_is_refused(SPRY_UINT8, SHAPE(INT64_MAX, 2), words);
  creation_is_refused(SPRY_FLOAT32, SHAPE((1ll << 62) + 1), words);
  creation_is_refused(SPRY_COMPLEX128, SHAPE(1ll << 30, 1ll << 30), words);
}

static void a_size_beyond_any_memory(void) {
  spry_buffer out = {1};
  REFUSED(spry_buffer_create(test_stream(), SPRY_UINT8, SHAPE(1ll << 55), &out), SPRY_ERROR_OUT_OF_MEMORY, "memory");
  CHECK_EQ(out.id, 0);
  CHECK_VALUES(upload(SPRY_UINT8, SHAPE(2), "ab"), char, 'a', 'b');
}

static void wrong_byte_counts(void) {
  const float values[6] = {1, 2, 3, 4, 5, 6};
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(2, 3), values), out;
  const size_t counts[] = {0, 6, 23, 25, 48};
  for (size_t k = 0; k < COUNT(counts); k++) {
    const char *words = formatted("bytes 24 %zu", counts[k]);
    float landing[12] = {0};
    BAD(spry_buffer_from_host(test_stream(), SPRY_FLOAT32, SHAPE(2, 3), host, counts[k], &out), words);
    BAD(spry_buffer_write(test_stream(), x, host, counts[k]), words);
    BAD(spry_buffer_to_host(test_stream(), x, landing, counts[k]), words);
    CHECK(landing[0] == 0);
  }
  BAD(spry_buffer_to_host(test_stream(), x, host, SIZE_MAX), "bytes|data");
  CHECK_BYTES(x, values, sizeof values);
}

static void bad_devices(void) {
  const char *malformed[] = {"tpu", "cuda:", "cuda:x", "cuda:-1", "cuda:0:0", "\xff"};
  spry_stream out = {1};
  for (size_t k = 0; k < COUNT(malformed); k++) {
    context("device \"%s\"", malformed[k]);
    BAD(spry_stream_create(malformed[k], &out), "device");
    BAD(spry_memory_trim(malformed[k]), "device");
  }
  context("absent devices");
  REFUSED(spry_stream_create("cuda:999", &out), SPRY_ERROR_UNAVAILABLE, "cuda");
  CHECK_EQ(out.id, 0);
  spry_device_info info = {.struct_size = sizeof info};
  BAD(spry_device_describe(999, &info), "999");
}

static void device_names_as_people_type_them(void) {
  const char *spellings[] = {"cpu", "CPU", " cpu\n"};
  for (size_t k = 0; k < COUNT(spellings); k++) {
    spry_device_info info = {.struct_size = sizeof info};
    OK(spry_stream_device(new_stream(spellings[k]), &info));
    CHECK(strcmp(info.id, "cpu") == 0);
  }
}

static void enumerations_are_checked(void) {
  spry_stream stream = test_stream();
  spry_buffer x = upload(SPRY_COMPLEX64, SHAPE(4), host), out;
  spry_kernel kernel;
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.flags = 1 << 20;
  void *pointer;
  char *text;
  BAD(spry_buffer_data(x, 77, &pointer), "access 77");
  BAD(spry_buffer_import(new_stream("cpu"), SPRY_FLOAT32, NULL, RANK_0, host, 4, 64, NULL, NULL, &out), "flags");
  BAD(spry_kernel_create("T x", "T y", "y = x", &options, &kernel), "flags");
  BAD(spry_cuda_kernel_create("", 77, "f", NULL, &kernel), "format 77");
  BAD(spry_kernel_source("metal", twice(), ARGS(BUF(x), BUF(x)), NO_AXES, &text), "metal cpu cuda hip");
  BAD(spry_launch(stream, twice(), ARGS(spry_arg_make(77, 0, x.id, 0), BUF(x))), "77");
  BAD(spry_fft(stream, x, x, ALL_AXES, 77, SPRY_NORM_BACKWARD), "direction 77");
  BAD(spry_fft(stream, x, x, ALL_AXES, SPRY_FFT_FORWARD, 77), "norm 77");
  BAD(spry_fft_with(stream, x, x, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD, 64), "flags");
}

static void options_may_be_older_or_newer(void) {
  spry_kernel kernel = {0};
  struct {
    spry_kernel_options known;
    uint64_t future;
  } options = {kernel_options(NULL, NULL), 0};

  options.known.struct_size = sizeof options;
  OK(spry_kernel_create("T x", "T y", "y = x + x", &options.known, &kernel));
  own_kernel(kernel);
  options.future = 1;
  BAD(spry_kernel_create("T x", "T y", "y = x + x", &options.known, &kernel), "options");

  /* What lies past the stated size is not the library's to read. */
  size_t oldest = offsetof(spry_kernel_options, after_loop);
  memset((char *)&options + oldest, 0xff, sizeof options - oldest);
  options.known.struct_size = oldest;
  OK(spry_kernel_create("T x", "T y", "y = x + x", &options.known, &kernel));
  spry_buffer x = pair(1, 2);
  OK(spry_launch(test_stream(), own_kernel(kernel), ARGS(BUF(x), BUF(x))));
  CHECK_VALUES(x, float, 2, 4);

  const size_t too_small[] = {0, sizeof(size_t), oldest - 1};
  for (size_t k = 0; k < COUNT(too_small); k++) {
    options.known.struct_size = too_small[k];
    BAD(spry_kernel_create("T x", "T y", "y = x + x", &options.known, &kernel), "struct_size");
    CHECK_EQ(kernel.id, 0);
  }
}

static void result_structs_need_their_size(void) {
  spry_device_info device = {.struct_size = 0};
  spry_buffer_info buffer = {.struct_size = sizeof(size_t)};
  BAD(spry_device_describe(0, &device), "struct_size");
  BAD(spry_stream_device(test_stream(), &device), "struct_size");
  BAD(spry_buffer_describe(new_buffer(SPRY_INT8, SHAPE(3)), &buffer), "struct_size");
  CHECK(device.id[0] == 0 && buffer.rank == 0);
}

static void each_kind_of_kernel_has_its_own_call(void) {
  spry_stream stream = test_stream();
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(4), host), y = upload(SPRY_FLOAT32, SHAPE(4), host);
  spry_kernel whole = {0};
  spry_kernel sum = new_reduction("T x", "T y", "x", "a + b", "y = a", "0");
  OK(spry_cuda_kernel_create("extern \"C\" __global__ void f() {}", SPRY_CUDA_SOURCE, "f", NULL, &whole));
  const spry_grid grid = {sizeof grid, {1, 1, 1}, {1, 1, 1}, 0};
  BAD(spry_launch(stream, sum, ARGS(BUF(x), BUF(y))), "spry_reduce");
  BAD(spry_launch(stream, own_kernel(whole), ARGS(BUF(x), BUF(y))), "spry_launch_grid");
  BAD(spry_reduce(stream, twice(), ARGS(BUF(x), BUF(y)), NO_AXES), "spry_launch");
  BAD(spry_launch_grid(stream, twice(), &grid, ARGS(BUF(x), BUF(y))), "spry_launch");
}

TEST_MAIN(CASE(bad_dtypes), CASE(dtypes_have_names), CASE(bad_shapes), CASE(sizes_that_overflow),
          CASE(a_size_beyond_any_memory), CASE(wrong_byte_counts), CASE(bad_devices),
          CASE(device_names_as_people_type_them), CASE(enumerations_are_checked), CASE(options_may_be_older_or_newer),
          CASE(result_structs_need_their_size), CASE(each_kind_of_kernel_has_its_own_call))
