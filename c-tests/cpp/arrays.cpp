// spry_array.hpp: how C++'s types, operators and exceptions reach the operations. Their values are tested in Python.
#include "support/check.hpp"

#include <spry_array.hpp>

#include <atomic>
#include <sstream>
#include <thread>

using spry::Array;
using spry::none;
using spry::slice;
using Floats = std::vector<float>;
using Longs = std::vector<int64_t>;

static_assert(std::is_copy_constructible_v<Array> && std::is_nothrow_move_assignable_v<Array>);
// A name can only be rebound, and a flag is no axis.
static_assert(!std::is_assignable_v<Array &, double> && std::is_assignable_v<Array, double>);
static_assert(!std::is_convertible_v<bool, spry::AxisList> && !std::is_convertible_v<double, spry::Lengths>);

static Array ramp(const spry::Lengths &shape) {
  const Array zeros = spry::zeros(shape, SPRY_FLOAT32);
  return reshape(spry::arange(0, zeros.size(), 1, SPRY_FLOAT32), shape);
}

static bool holds(const Array &x, const Floats &want) { return x.to_vector<float>() == want; }

static void arrays_come_from_host_data() {
  EXPECT(spry::asarray({1, 2}).dtype() == SPRY_INT32 && spry::asarray(2.5f).ndim() == 0);
  const Array matrix = spry::asarray({{1.0f, 2.0f, 3.0f}, {4.0f, 5.0f, 6.0f}});
  EXPECT(matrix.shape() == Longs{2, 3} && matrix.shape(-1) == 3 && holds(matrix, {1, 2, 3, 4, 5, 6}));
  const Floats values{1, 2, 3, 4};
  EXPECT(spry::asarray(values, {values.size() / 2, -1}).shape() == Longs{2, 2});
  const auto buffer = spry::Buffer::from_host(spry::current_stream(), values);
  spry::asarray(buffer)[0] = 9;
  EXPECT(buffer.to_vector<float>(spry::current_stream()) == Floats{9, 2, 3, 4});
  THROWS(SPRY_ERROR_ARGUMENT, "rows differ", spry::asarray({{1, 2}, {3}}));
  THROWS(SPRY_ERROR_ARGUMENT, "axis 2", matrix.shape(2));
  THROWS(SPRY_ERROR_ARGUMENT, "6 elements", matrix.item<float>());
  THROWS(SPRY_ERROR_HANDLE, "add", Array() + 1);
}

static void operators_are_pythons() {
  const auto all_of = spry::compile([](Array n) {
    return spry::stack({n + 2, 2 - n, n * n, n % 4, n & 6, n | 1, n ^ 5, n << 2, n >> 1, -n, +n, ~n});
  });
  EXPECT(all_of(spry::asarray(-7)).to_vector<int64_t>() == Longs{-5, 9, 49, 1, 0, -7, -4, -28, -4, 7, -7, 6});
  const auto tests = spry::compile([](Array n) {
    return spry::stack({n == 3, n != 3, (n < 3), n <= 3, (4 > n), n >= 4, n && false, n || false, !n});
  });
  EXPECT(holds(tests(spry::asarray(3)), {1, 0, 0, 1, 1, 0, 0, 1, 0}));
  EXPECT((spry::asarray(7) / 2).item<double>() == 3.5 && (ramp(2) * 2.0).dtype() == SPRY_FLOAT32);
  EXPECT((ramp(2) * std::complex<double>(0, 1)).dtype() == SPRY_COMPLEX64 && bool(all(ramp(2) < 2)));
  CHECK_EQ(spry::result_type({SPRY_UINT8, SPRY_INT8}), SPRY_INT16);
}

static void a_copy_is_another_name_and_a_view_is_assigned_to() {
  Array x = ramp({2, 3});
  const Array same = x, apart = copy(x);
  x += 1;
  x(0, slice(1, none)) = 0;
  x[1] = x(0, slice(none, none, -1));
  x(spry::ellipsis, -1) *= 5;
  EXPECT(holds(same, {1, 0, 0, 0, 0, 5}) && holds(apart, {0, 1, 2, 3, 4, 5}));
  x = apart;
  EXPECT(holds(same, {1, 0, 0, 0, 0, 5}) && x(spry::newaxis, slice(1)).shape() == Longs{1, 1, 3});
}

static void lists_take_one_integer_or_many() {
  const Array x = ramp(std::array<size_t, 3>{{2, 3, 4}});
  EXPECT(sum(x).ndim() == 0 && sum(x, -1).shape() == Longs{2, 3} && sum(x, {}).ndim() == 3);
  EXPECT(sum(x, {0, 2}, spry::keepdims).shape() == Longs{1, 3, 1} && sum(x, Longs{1}).shape() == Longs{2, 4});
  THROWS(SPRY_ERROR_ARGUMENT, "axis", sum(x, int64_t{1} << 32));
  EXPECT(unstack(x, 1).size() == 3 && unstack(spry::empty(1000)).size() == 1000);
}

static void arrays_print_and_mix_with_kernels() {
  std::ostringstream text;
  text << ramp({2, 2}) / 2;
  EXPECT(text.str() == "[[0.  0.5]\n [1.  1.5]]");
  const spry::Kernel both("T x", "T y, T z", "y = x + 1; z = x * x");
  const spry::Reduction squares("T x", "T y", "x * x", "a + b", "y = a", "0");
  const auto [next, square] = spry::apply_kernel<2>(both, ramp(3));
  EXPECT(holds(next, {1, 2, 3}) && holds(spry::apply_reduction(squares, none, false, square), {17}));
  both(spry::current_stream(), ramp(3) + 1, next, square);
  EXPECT(holds(square, {1, 4, 9}));
}

static void functions_take_and_give_every_form() {
  const auto scale = spry::compile([](const auto &x, const auto &k) { return x * k; });
  const auto pair = spry::compile([scale](Array x) { return std::pair(scale(x, 2), sum(x)); });
  const auto reversed =
      spry::compile([](std::vector<Array> all) { return std::vector<Array>(all.rbegin(), all.rend()); });
  const auto bump = spry::compile([](Array x) { x += 1; });
  const Array x = ramp(3);
  bump(x);
  const auto [doubled, total] = pair(x);
  EXPECT(holds(doubled, {2, 4, 6}) && holds(total, {6}) && holds(reversed(std::vector{x, total})[0], {6}));

  Floats in{1, 2, 4}, out(3), one(1);
  pair.call_host({spry::host(out), spry::host(one)}, spry::host(in));
  EXPECT(out == Floats{2, 4, 8} && one == Floats{7} && holds(scale(spry::host(in), 0.5), {0.5, 1, 2}));
  scale.warm(x, x);
  CHECK_CONTAINS(scale.describe(x, x).c_str(), "multiply");
  THROWS(SPRY_ERROR_ARGUMENT, "1 arguments were given; expected 2", scale(x));
}

static void an_exception_reaches_the_caller_and_the_code_is_freed() {
  struct Mine {
    int number;
  };
  const auto witness = std::make_shared<int>();
  {
    const auto inner = spry::compile([witness](Array x) -> Array { throw Mine{static_cast<int>((x + 1).size())}; });
    const auto outer = spry::compile([&](Array x) { return inner(x * 2); });
    try {
      outer(ramp(4));
      CHECKF(false, "nothing was thrown");
    } catch (const Mine &mine) {
      CHECK_EQ(mine.number, 4);
    }
    THROWS(SPRY_ERROR_ARGUMENT, "[2], float32 [3]", spry::compile([](Array x) { return x + ramp(3); })(ramp(2)));
  }
  for (int tries = 0; tries < 5000 && witness.use_count() > 1; tries++) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  CHECK_EQ(witness.use_count(), 1);
}

static void loops_and_branches() {
  const auto root = spry::compile([](Array a) {
    return spry::while_loop([&](Array x) { return abs(x * x - a) > 1e-9; }, [&](Array x) { return (x + a / x) / 2; },
                            a);
  });
  CHECK_NEAR(root(2.0).item<double>(), 1.41421356237, 1e-9);
  const auto [count, power] = spry::while_loop([](Array, Array p) { return p < 100; },
                                               [](Array n, Array p) { return std::tuple(n + 1, p * 3); }, 0, 1);
  EXPECT(count.item<int>() == 5 && power.item<int>() == 243);
  EXPECT(holds(spry::cond(count > 9, [](Array x) { return x; }, [](Array x) { return -x; }, ramp(2) + 1), {-1, -2}));
}

static void a_recorder_and_a_thread_have_their_own_streams() {
  const Array x = ramp(3);
  const auto program = spry::Program::record(spry::current_stream(), [&](const spry::Recorder &recorder) {
    const spry::UseStream recording(recorder);
    x += x * x;
  });
  EXPECT(holds(x, {0, 1, 2}));
  std::thread([&] {
    const spry::Stream own;
    const spry::UseStream use(own);
    program(spry::current_stream());
  }).join();
  std::atomic<bool> reached{false};
  spry::current_stream().notify([&] { reached = true; });
  EXPECT(holds(x, {0, 2, 6}) && reached);
}

static void keys_with_arrays_read_copies_and_write_through_at() {
  const Array x = ramp({3, 2}), rows = spry::asarray({2, 0, 2});
  EXPECT(holds(x(rows, 1), {5, 1, 5}) && holds(x[x > 3], {4, 5}));
  x.at(rows, slice(1)) += 1;
  x.at(x == 3) = -1;
  EXPECT(holds(x, {1, 1, 2, -1, 6, 5}));
  THROWS(SPRY_ERROR_ARGUMENT, "x.at(key)", x[rows] = 0);
  THROWS(SPRY_ERROR_ARGUMENT, "x.at(key)", x[rows] += 1);
}

static void primitives_take_lists_and_give_named_results() {
  const auto [counts, edges] = histogram(ramp(4), 2, {0, 8});
  EXPECT(holds(counts, {4, 0}) && holds(edges, {0, 4, 8}));
  const spry::Reduction last_odd("T x", "T y", "x", "int(b) % 2 ? b : a", "y = a", "0");
  EXPECT(holds(apply_scan(last_odd, 0, ramp(5)), {0, 1, 1, 3, 3}));
}

template <void (*run)()> static void on_test_stream() {
  const spry::UseStream use(test_stream());
  guarded<run>();
}
#define ARRAY_CASE(function) {#function, on_test_stream<function>, false}

TEST_MAIN(ARRAY_CASE(arrays_come_from_host_data), ARRAY_CASE(operators_are_pythons),
          ARRAY_CASE(a_copy_is_another_name_and_a_view_is_assigned_to), ARRAY_CASE(lists_take_one_integer_or_many),
          ARRAY_CASE(arrays_print_and_mix_with_kernels), ARRAY_CASE(functions_take_and_give_every_form),
          ARRAY_CASE(an_exception_reaches_the_caller_and_the_code_is_freed), ARRAY_CASE(loops_and_branches),
          ARRAY_CASE(a_recorder_and_a_thread_have_their_own_streams),
          ARRAY_CASE(keys_with_arrays_read_copies_and_write_through_at),
          ARRAY_CASE(primitives_take_lists_and_give_named_results))
