// Functions, loops, branches, and a caller's own kernels as operations. Include <spry_array.hpp>.
#ifndef SPRY_FUNCTION_HPP
#define SPRY_FUNCTION_HPP

#include "body.hpp"

namespace spry {
namespace detail {

// A call's arguments are given one by one, or as one vector of arrays.
template <class... Args> auto arguments(const Args &...args) { return pack(args...); }
inline std::vector<spry_arg> arguments(const std::vector<Array> &arrays) {
  std::vector<spry_arg> all;
  for (const Array &array : arrays) all.push_back(to_arg(array));
  return all;
}

template <size_t count> using Arrays = std::conditional_t<count == 1, Array, std::array<Array, count>>;

template <size_t outputs, class Packed>
Arrays<outputs> apply(spry_kernel kernel, const Packed &args, const AxisList &axes, bool keeps_axes) {
  return receive<Arrays<outputs>>([&](auto... room) {
    return spry_apply(current_stream().get(), kernel, args.data(), args.size(), axes.data(), axes.size(), keeps_axes,
                      room...);
  });
}

} // namespace detail

// This is what compile gives. An argument is an Array, a Buffer, a scalar or spry::host(container). Copies share their
// traces, and any thread may call them.
template <class Result> class Function {
public:
  Function() noexcept = default;
  // Takes over a handle from the C API.
  explicit Function(spry_function raw) : handle_(std::make_shared<Handle>(raw)) {}
  spry_function get() const noexcept { return handle_ ? handle_->get() : spry_function{}; }

  template <class... Args> Result operator()(const Args &...args) const {
    const auto packed = detail::arguments(args...);
    return detail::receive<Result>([&](auto... room) { return call(spry_function_call, packed, room...); });
  }
  // Copies each result to a container, as in f.call_host({spry::host(out)}, spry::host(in)). Waits.
  template <class... Args> void call_host(List<spry_arg> results, const Args &...args) const {
    detail::check_body(call(spry_function_call_host, detail::arguments(args...), results.data, results.size));
  }
  // Traces, compiles and plans for such arguments, and runs nothing.
  template <class... Args> void warm(const Args &...args) const {
    detail::check_body(call(spry_function_warm, detail::arguments(args...)));
  }
  template <class... Args> std::string describe(const Args &...args) const {
    return detail::fetch_text([&](char **text) -> spry_error * {
      detail::check_body(call(spry_function_describe, detail::arguments(args...), text));
      return nullptr;
    });
  }

private:
  using Handle = detail::Owned<spry_function, spry_function_free>;
  template <class Entry, class Packed, class... Rest>
  spry_error *call(Entry entry, const Packed &args, Rest... rest) const {
    return entry(current_stream().get(), get(), args.data(), args.size(), rest...);
  }
  std::shared_ptr<const Handle> handle_;
};

// Makes a function of code on arrays. The code runs once for each signature, on the thread that first calls the
// function with it, and what it throws reaches that caller. Its parameters are all Arrays, of rank 0 for scalars.
template <class Code> Function<detail::result_of<Code>> compile(Code code) {
  using Codes = std::tuple<Code>;
  auto kept = std::make_unique<Codes>(std::move(code));
  const spry_release release = [](void *codes) noexcept { delete static_cast<Codes *>(codes); };
  const auto raw = detail::fetch<spry_function>(spry_function_create, detail::run_body<Codes, 0>, kept.get(), release);
  (void)kept.release();
  return Function<detail::result_of<Code>>(raw);
}

// Replaces the state with body(state...) while condition(state...) holds, on the device. It gives the last state: an
// Array, or a std::array of them.
template <class Condition, class Body, class... State>
detail::Arrays<sizeof...(State)> while_loop(Condition condition, Body body, const State &...state) {
  using Codes = std::tuple<Condition &, Body &>;
  Codes codes(condition, body);
  const auto packed = detail::pack(state...);
  return detail::receive<detail::Arrays<sizeof...(State)>>([&](spry_buffer *out, size_t, size_t *) {
    return spry_while_loop(current_stream().get(), detail::run_body<Codes, 0>, detail::run_body<Codes, 1>, &codes,
                           packed.data(), packed.size(), out);
  });
}

// Gives if_true(operands...) or if_false(operands...), by the one element of `predicate`, which the host does not read.
template <class IfTrue, class IfFalse, class... Operands>
detail::result_of<IfTrue> cond(const Array &predicate, IfTrue if_true, IfFalse if_false, const Operands &...operands) {
  using Codes = std::tuple<IfTrue &, IfFalse &>;
  Codes codes(if_true, if_false);
  const auto packed = detail::arguments(operands...);
  return detail::receive<detail::result_of<IfTrue>>([&](auto... room) {
    return spry_cond(current_stream().get(), predicate.get(), detail::run_body<Codes, 0>, detail::run_body<Codes, 1>,
                     &codes, packed.data(), packed.size(), room...);
  });
}

// These apply a kernel to its inputs, and make its outputs. apply_kernel<2>(...) is for a kernel that has two.
template <size_t outputs = 1, class... Inputs> auto apply_kernel(const Kernel &kernel, const Inputs &...inputs) {
  return detail::apply<outputs>(kernel.get(), detail::arguments(inputs...), {}, false);
}
template <size_t outputs = 1, class... Inputs>
auto apply_reduction(const Reduction &reduction, const AxisList &axes, bool keeps_axes, const Inputs &...inputs) {
  return detail::apply<outputs>(reduction.get(), detail::arguments(inputs...), axes, keeps_axes);
}
// Applies a reduction as a scan along an axis. Its operator must be associative, and need not commute.
template <size_t outputs = 1, class... Inputs>
auto apply_scan(const Reduction &reduction, int32_t axis, const Inputs &...inputs) {
  const auto args = detail::arguments(inputs...);
  return detail::receive<detail::Arrays<outputs>>([&](auto... room) {
    return spry_scan(current_stream().get(), reduction.get(), args.data(), args.size(), axis, room...);
  });
}

} // namespace spry

#endif
