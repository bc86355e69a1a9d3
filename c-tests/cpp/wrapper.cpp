// spry.hpp: ownership, exceptions, and that each wrapper hands its arguments to the right C call.
// The harness fails any case that leaves a handle alive, so every case tests the destructors too.
#include "support/check.hpp"

#include <algorithm>
#include <cstdio>

using spry::Buffer;
using Floats = std::vector<float>;
using Longs = std::vector<int64_t>;
using Complex = std::complex<float>;

static_assert(!std::is_copy_constructible_v<Buffer> && std::is_nothrow_move_constructible_v<Buffer>);
static_assert(!std::is_copy_constructible_v<spry::Stream> && std::is_nothrow_move_assignable_v<spry::Kernel>);
static_assert(sizeof(Buffer) == sizeof(spry_buffer));
static_assert(spry::dtype_of<long long> == SPRY_INT64 && spry::dtype_of<const uint16_t> == SPRY_UINT16);
static_assert(spry::dtype_of<spry::bfloat16> == SPRY_BFLOAT16 && spry::dtype_of<Complex> == SPRY_COMPLEX64);

static spry::Kernel make_saxpy() { return {"T a, T x", "T y", "y += a * x", spry::Options().name("saxpy")}; }

static bool near(const std::vector<Complex> &got, const std::vector<Complex> &want) {
  const auto close = [](Complex a, Complex b) { return std::abs(a - b) < 1e-5f; };
  return std::equal(got.begin(), got.end(), want.begin(), want.end(), close);
}

static void handles_move_and_free_themselves() {
  spry::Stream stream;
  const uint64_t before = spry::stat("handles.buffers");
  auto first = Buffer::empty<float>(stream, {2}), second = Buffer::empty<float>(stream, {3});
  const spry_buffer replaced = second.get();
  second = std::move(first);
  EXPECT(!first && second && second.size() == 2);
  REFUSED(spry_buffer_free(replaced), SPRY_ERROR_HANDLE, "");

  Buffer &same = second;
  second = std::move(same);
  Buffer adopted(second.release());
  EXPECT(!second && adopted.size() == 2);
  adopted.reset();
  CHECK_EQ(spry::stat("handles.buffers"), before);
}

static void errors_become_exceptions() {
  spry::Stream stream;
  auto x = Buffer::from_host(stream, Floats{1, 2, 3});
  THROWS(SPRY_ERROR_ARGUMENT, "no.such.counter", spry::stat(std::string("no.such.counter")))
  THROWS(SPRY_ERROR_HANDLE, "", Buffer().size())
  THROWS(SPRY_ERROR_COMPILE, "undefined_name", spry::launch(stream, "", "T y", "y = undefined_name", x))
  THROWS(SPRY_ERROR_ARGUMENT, "int32, but the buffer holds float32", x.to_vector<int32_t>(stream))
  THROWS(SPRY_ERROR_ARGUMENT, "int32", x.write(stream, std::vector<int32_t>(3)))
  THROWS(SPRY_ERROR_ARGUMENT, "", x.item<float>(stream))
  THROWS(SPRY_ERROR_ARGUMENT, "strides: given 1, expected 2", x.view({1, 3}, {1}))
  THROWS(SPRY_ERROR_HANDLE, "", spry::Program::record(stream, [](spry::Recorder &recorder) {
           auto temporary = Buffer::empty<float>(recorder, {3});
           spry::copy(recorder, temporary, Buffer());
         }))
}

static void library_wide_calls() {
  CHECK_EQ(spry::version(), SPRY_VERSION);
  EXPECT(std::string(spry::devices().back().id) == "cpu");
  EXPECT(std::string(spry::Stream("cpu").device().id) == "cpu");
  CHECK_CONTAINS(spry::report().c_str(), "cpu");
  const auto counters = spry::stat_names(), settings = spry::setting_names();
  EXPECT(std::count(counters.begin(), counters.end(), "kernel.launches") == 1);
  EXPECT(std::count(settings.begin(), settings.end(), "fft.cache_plans") == 1);

  const std::string before = spry::setting("fft.cache_plans");
  spry::configure("fft.cache_plans", "7");
  EXPECT(spry::setting("fft.cache_plans") == "7");
  spry::configure("fft.cache_plans", nullptr);
  EXPECT(spry::setting("fft.cache_plans") == before);
  spry::trim_memory();
  CHECK_EQ(spry::stat("memory.bytes_in_use"), 0);
}

static void transfers_and_views() {
  spry::Stream stream;
  const float values[] = {0, 1, 2, 3, 4, 5};
  auto x = Buffer::from_host(stream, values, {2, 3});
  EXPECT(x.dtype() == SPRY_FLOAT32 && x.rank() == 2 && x.device() == test_device());
  EXPECT(x.shape() == Longs{2, 3} && x.strides() == Longs{3, 1});
  EXPECT(x.permute({1, 0}).to_vector<float>(stream) == Floats{0, 3, 1, 4, 2, 5});
  EXPECT(x.slice(1, -1, INT64_MIN, -2).to_vector<float>(stream) == Floats{2, 0, 5, 3});
  EXPECT(x.view({2}, {2}, 1).to_vector<float>(stream) == Floats{1, 3});
  EXPECT(x.reshape({-1}).windows(0, 2, 3).to_vector<float>(stream) == Floats{0, 1, 3, 4});
  EXPECT(x.broadcast(Longs{4, 2, 3}).strides() == Longs{0, 3, 1});
  EXPECT(x.view({}, {}, 1).reinterpret(SPRY_UINT32).item<uint32_t>(stream) == 0x3f800000);

  x.slice(0, 1).write(stream, std::array<float, 3>{7, 8, 9});
  Floats out(6);
  x.read(stream, out);
  EXPECT(out == Floats{0, 1, 2, 7, 8, 9});
  EXPECT(Buffer::from_host(stream, std::array{true, false}).to_vector<bool>(stream) == std::vector{true, false});
  EXPECT(Buffer::empty<double>(stream, {0, 3}).to_vector<double>(stream).empty());
}

static void memory_shared_with_the_caller() {
  spry::Stream stream, cpu("cpu");
  auto shared = Buffer::shared<float>(stream, {2});
  std::fill_n(shared.data<float>(), 2, 4.0f);
  make_saxpy()(stream, 2, 1, shared);
  CHECK_EQ(shared.data<const float>()[1], 6);
  EXPECT(Buffer::from_dlpack(stream, shared.to_dlpack(stream)).to_vector<float>(stream) == Floats{6, 6});

  Floats mine{1, 2, 3, 4};
  int released = 0;
  {
    auto wrapped = Buffer::wrap(cpu, mine.data(), mine.size(), {2}, {2}, [&] { released++; });
    spry::fill(cpu, wrapped, 9);
    EXPECT(wrapped.device_pointer(cpu) == mine.data() && wrapped.data<void>() == mine.data() && released == 0);
  }
  cpu.sync();
  EXPECT(mine == Floats{9, 2, 9, 4} && released == 1);
  THROWS(SPRY_ERROR_ARGUMENT, "", Buffer::wrap(cpu, mine.data(), mine.size(), {5}, {}, [&] { released++; }))
  THROWS(SPRY_ERROR_ARGUMENT, "", spry::fill(cpu, Buffer::wrap(cpu, std::as_const(mine).data(), 4, {4}), 0))
  EXPECT(mine[0] == 9 && released == 1);
}

static void events_and_streams() {
  spry::Stream stream, other;
  spry::Event start = stream.record(), end = stream.record();
  other.wait(end);
  end.sync();
  other.sync();
  EXPECT(end.done() && other.idle() && end.seconds_since(start) >= 0);
}

static void elementwise_kernels() {
  spry::Stream stream;
  auto x = Buffer::from_host(stream, Floats{1, 2, 3}), y = Buffer::from_host(stream, Floats{4, 5, 6});
  spry::Kernel saxpy = make_saxpy();
  saxpy(stream, 2.0f, x, y);
  EXPECT(y.to_vector<float>(stream) == Floats{6, 9, 12});
  CHECK_CONTAINS(saxpy.source("cuda", 2.0f, x, y).c_str(), "spry_saxpy");

  const Floats in{1, 2};
  Floats out(2);
  spry::Kernel("T a, T x", "T y", "y = a * x").run_host(stream, 3, spry::host(in), spry::host(out));
  EXPECT(out == Floats{3, 6});

  auto options = spry::Options().preamble("float twice(float v) { return v * TWO; }").compiler_flags("-DTWO=2");
  options.loop_prep("float base = start;").fast_math();
  spry::launch(stream, "T start", "raw T y", "y[i] = twice(base + i)", options, 10, y, spry::count(2));
  EXPECT(y.to_vector<float>(stream) == Floats{20, 22, 12});

  auto z = Buffer::empty<Complex>(stream, {});
  spry::launch(stream, "bool flip, T x", "T z", "z = flip ? -x : x", true, std::complex<double>(1, 2), z);
  EXPECT(z.item<Complex>(stream) == Complex(-1, -2));
}

static void warming_and_bundles() {
  spry::Stream stream;
  auto y = Buffer::from_host(stream, Floats{1, 2});
  spry::clear_kernel_cache();
  make_saxpy().warm(stream, 2.0f, 1.0f, y);
  EXPECT(y.to_vector<float>(stream) == Floats{1, 2});

  const std::string path = scratch_path("wrapper.bundle");
  spry::save_bundle(path);
  spry::clear_kernel_cache();
  spry::load_bundle(path);
  const uint64_t compiles = spry::stat("kernel.compiles");
  make_saxpy()(stream, 2.0f, 1.0f, y);
  EXPECT(y.to_vector<float>(stream) == Floats{3, 4} && spry::stat("kernel.compiles") == compiles);
}

static void reductions_and_built_ins() {
  spry::Stream stream;
  auto x = Buffer::empty<float>(stream, {2, 2}), pair = Buffer::empty<float>(stream, {2});
  auto one = Buffer::empty<float>(stream, {});
  spry::cast(stream, Buffer::from_host(stream, Longs{1, 2, 3, 4}, {2, 2}), x);
  spry::sum(stream, x, one);
  CHECK_EQ(one.item<float>(stream), 10);
  spry::min(stream, x, pair, {1});
  EXPECT(pair.to_vector<float>(stream) == Floats{1, 3});
  spry::max(stream, x, pair, {0});
  EXPECT(pair.to_vector<float>(stream) == Floats{3, 4});

  spry::Reduction squares("T x", "T y", "x * x", "a + b", "y = a", "0", spry::Options().reduce_type("double"));
  squares.warm(stream, {-1}, x, pair);
  const uint64_t loads = spry::stat("kernel.loads");
  squares(stream, {-1}, x, pair);
  EXPECT(pair.to_vector<float>(stream) == Floats{5, 25} && spry::stat("kernel.loads") == loads);
  CHECK_CONTAINS(squares.source("hip", spry::all_axes, x, one).c_str(), "x * x");
}

static void ffts() {
  spry::Stream stream;
  auto x = Buffer::from_host(stream, Floats{1, 2, 3, 4}), back = Buffer::empty<float>(stream, {4});
  auto spectrum = Buffer::empty<Complex>(stream, {3});
  spry::fft(stream, x, spectrum);
  EXPECT(near(spectrum.to_vector<Complex>(stream), {{10, 0}, {-2, 2}, {-2, 0}}));
  spry::ifft(stream, spectrum, back, {0}, spry::Norm::ortho, SPRY_FFT_OVERWRITE_INPUT);
  CHECK_NEAR(back.to_vector<float>(stream)[3], 8, 1e-6);

  spry::FftPlan plan(stream, x, spectrum, spry::all_axes, spry::Direction::forward, spry::Norm::forward);
  spry::clear_fft_cache();
  CHECK_EQ(spry::stat("fft.plans_cached"), 0);
  plan(stream, back, spectrum);
  EXPECT(near(spectrum.to_vector<Complex>(stream), {{5, 0}, {-1, 1}, {-1, 0}}));
}

static void batches() {
  spry::Stream stream;
  auto x = Buffer::from_host(stream, Floats{1, 2, 3, 4}), y = Buffer::empty<float>(stream, {4});
  auto spectrum = Buffer::empty<Complex>(stream, {3}), total = Buffer::empty<float>(stream, {});
  spry::Kernel saxpy = make_saxpy();
  spry::Reduction sum("T x", "T y", "x", "a + b", "y = a", "0");
  spry::Batch batch;
  batch.copy(x, y).launch(saxpy, 2.0f, x, y).fft(y, spectrum).ifft(spectrum, y, {0}, spry::Norm::ortho);
  batch.reduce(sum, spry::all_axes, y, total)(stream);
  CHECK_NEAR(total.item<float>(stream), 60, 1e-6);
}

static void programs() {
  spry::Stream stream;
  auto x = Buffer::from_host(stream, Floats{1, 2}), y = Buffer::empty<float>(stream, {2});
  auto program = spry::Program::record(stream, [&](spry::Recorder &recorder) {
    auto temporary = Buffer::empty<float>(recorder, {2});
    spry_arg scale = recorder.mark(2.0f);
    recorder.mark(x);
    recorder.mark(y);
    spry::fill(recorder, temporary, 100);
    make_saxpy()(recorder, scale, x, temporary);
    spry::copy(recorder, temporary, y);
  });
  CHECK_CONTAINS(program.describe().c_str(), "saxpy");
  program(stream);
  EXPECT(y.to_vector<float>(stream) == Floats{102, 104});
  program(stream, 3.0f, Buffer::from_host(stream, Floats{10, 20}), spry::as_recorded());
  EXPECT(y.to_vector<float>(stream) == Floats{130, 160});
  Floats out(2);
  program.run_host(stream, spry::as_recorded(), spry::host(Floats{5, 6}), spry::host(out));
  EXPECT(out == Floats{110, 112});
}

static void whole_cuda_kernels() {
  spry::Stream stream;
  auto x = Buffer::from_host(stream, Floats{1, 2, 3, 4}), y = Buffer::empty<float>(stream, {4});
  spry::CudaKernel scale(R"(extern "C" __global__ void scale(float a, const float *x, float *y) {
                              int k = blockIdx.y * blockDim.x + threadIdx.x;
                              y[k] = a * x[k];
                            })",
                         "scale");
  const spry::Grid grid{{1, 2}, {2}};
  if (!on_gpu()) {
    THROWS(SPRY_ERROR_UNSUPPORTED, "", scale(stream, grid, 2.0f, spry::read_only(x), y))
    return;
  }
  scale(spry::Stream::from_cuda(test_device(), stream.cuda_stream()), grid, 2.0f, spry::read_only(x), y);
  EXPECT(y.to_vector<float>(stream) == Floats{2, 4, 6, 8});
  spry::CudaKernel::from_ptx(".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry idle() { ret; }", "idle")(
      stream, {{1}, {1}});
  stream.sync();
}

static void every_c_function_is_wrapped() {
  const auto text_of = [](const char *path) {
    std::string text;
    const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path, "r"), std::fclose);
    for (int letter; file && (letter = std::fgetc(file.get())) != EOF;) text += static_cast<char>(letter);
    return text;
  };
  const std::string c = text_of("include/spry.h"), start = "spry_error *spry_";
  std::string cpp = text_of("include/spry.hpp");
  for (const char *part : {"array", "body", "function"}) cpp += text_of(formatted("include/spry/%s.hpp", part));
  int functions = 0;
  for (size_t at = c.find(start); at != std::string::npos; at = c.find(start, at + 1), functions++) {
    const size_t first = c.find('*', at) + 1;
    const std::string name = c.substr(first, c.find('(', at) - first);
    const auto used = [&](const char *next) { return cpp.find(name + next) != std::string::npos; };
    // spry::fft calls spry_fft_with, which does all that spry_fft does.
    CHECKF(name == "spry_fft" || used("(") || used(",") || used(")") || used(">"), "%s is not wrapped", name.c_str());
  }
  CHECK(functions > 60);
}

TEST_MAIN(GUARDED(handles_move_and_free_themselves), GUARDED(errors_become_exceptions), GUARDED(library_wide_calls),
          GUARDED(transfers_and_views), GUARDED(memory_shared_with_the_caller), GUARDED(events_and_streams),
          GUARDED(elementwise_kernels), GUARDED(warming_and_bundles), GUARDED(reductions_and_built_ins), GUARDED(ffts),
          GUARDED(batches), GUARDED(programs), GUARDED(whole_cuda_kernels), GUARDED(every_c_function_is_wrapped))
