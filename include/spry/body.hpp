// How spry calls C++ code as the body of a function, a loop or a branch. Include <spry_array.hpp>.
#ifndef SPRY_BODY_HPP
#define SPRY_BODY_HPP

#include "array.hpp"

#include <exception>
#include <tuple>

namespace spry::detail {

inline constexpr size_t max_arity = 24;
// This arity stands for a body that takes all its inputs in one std::vector.
inline constexpr size_t any_arity = max_arity + 1;

template <size_t> using ArrayAt = Array &;

template <class Code, size_t... K> constexpr bool takes(std::index_sequence<K...>) {
  return std::is_invocable_v<Code &, ArrayAt<K>...>;
}

template <class Code, size_t count = 0> constexpr size_t arity() {
  if constexpr (count > max_arity) {
    static_assert(std::is_invocable_v<Code &, std::vector<Array> &>,
                  "a body takes spry::Array parameters, for its scalars too, or one std::vector of them");
    return any_arity;
  } else if constexpr (takes<Code>(std::make_index_sequence<count>())) {
    return count;
  } else {
    return arity<Code, count + 1>();
  }
}

template <class Code, size_t... K> auto spread(Code &code, std::vector<Array> &inputs, std::index_sequence<K...>) {
  if (inputs.size() == sizeof...(K)) return code(inputs[K]...);
  throw Error(SPRY_ERROR_ARGUMENT,
              std::to_string(inputs.size()) + " arguments were given; expected " + std::to_string(sizeof...(K)));
}

template <class Code> auto call_code(Code &code, std::vector<Array> &inputs) {
  if constexpr (arity<Code>() == any_arity) return code(inputs);
  else return spread(code, inputs, std::make_index_sequence<arity<Code>()>());
}

// A body gives nothing, an Array, a std::vector of them, or a tuple, a pair or a std::array of them.
template <class Code>
using result_of = decltype(call_code(std::declval<Code &>(), std::declval<std::vector<Array> &>()));

template <class Code> std::vector<Array> results_of(Code &code, std::vector<Array> &inputs) {
  using Result = result_of<Code>;
  if constexpr (std::is_void_v<Result>) return call_code(code, inputs), std::vector<Array>();
  else if constexpr (std::is_same_v<Result, Array>) return {call_code(code, inputs)};
  else if constexpr (std::is_same_v<Result, std::vector<Array>>) return call_code(code, inputs);
  else return std::apply([](const auto &...each) { return std::vector<Array>{each...}; }, call_code(code, inputs));
}

// An exception cannot pass through spry, so it waits here for the call that ran its body.
inline std::exception_ptr &thrown() noexcept {
  static thread_local std::exception_ptr exception;
  return exception;
}

// As check, for a call that may have run a body.
inline void check_body(spry_error *error) {
  if (!error || !thrown()) return check(error);
  spry_error_free(error);
  std::rethrow_exception(std::exchange(thrown(), nullptr));
}

// This is a spry_body. Its context is a tuple of codes, of which it runs one.
template <class Codes, size_t which>
spry_error *run_body(void *codes, spry_stream stream, const spry_buffer *inputs, size_t input_count,
                     spry_buffer *results) noexcept {
  try {
    const UseStream trace(stream);
    std::vector<Array> arrays(inputs, inputs + input_count);
    const std::vector<Array> given = results_of(std::get<which>(*static_cast<Codes *>(codes)), arrays);
    if (given.size() > SPRY_MAX_RESULTS) {
      throw Error(SPRY_ERROR_ARGUMENT, "there are " + std::to_string(given.size()) + " results; expected at most " +
                                           std::to_string(SPRY_MAX_RESULTS));
    }
    // The arrays die with this call, so spry gets views of them, which the trace owns.
    for (size_t k = 0; k < given.size(); k++) check(spry_array_index(stream, given[k].get(), nullptr, 0, &results[k]));
    return nullptr;
  } catch (...) {
    thrown() = std::current_exception();
    return spry_error_create(SPRY_ERROR_ARGUMENT, "the body threw an exception");
  }
}

template <class Result, class Raw, size_t... K> Result adopt(const Raw &made, std::index_sequence<K...>) {
  return Result{Array(made[K])...};
}

// Makes a call that takes room for its results as spry_function_call does, and gives them as a Result.
template <class Result, class Call> Result receive(Call call) {
  if constexpr (std::is_void_v<Result>) {
    check_body(call(nullptr, size_t{0}, nullptr));
  } else if constexpr (std::is_same_v<Result, Array>) {
    spry_buffer made{};
    check_body(call(&made, size_t{1}, nullptr));
    return Array(made);
  } else if constexpr (std::is_same_v<Result, std::vector<Array>>) {
    std::array<spry_buffer, SPRY_MAX_RESULTS> made;
    size_t given = 0;
    check_body(call(made.data(), made.size(), &given));
    return Result(made.data(), made.data() + given);
  } else {
    std::array<spry_buffer, std::tuple_size_v<Result>> made{};
    check_body(call(made.data(), made.size(), nullptr));
    return adopt<Result>(made, std::make_index_sequence<std::tuple_size_v<Result>>());
  }
}

} // namespace spry::detail

#endif
