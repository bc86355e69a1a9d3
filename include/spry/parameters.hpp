// The types that take axes, shapes and keys as NumPy's parameters do. Include <spry_array.hpp>.
#ifndef SPRY_PARAMETERS_HPP
#define SPRY_PARAMETERS_HPP

#include "../spry.hpp"

#include <algorithm>
#include <limits>
#include <optional>

namespace spry {

// This is NumPy's None.
inline constexpr std::nullopt_t none = std::nullopt;
using MaybeInt = std::optional<int64_t>;

namespace detail {

template <class T> using if_integer = std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>;

// Any integer as a T. It saturates, so that a number far out of range is refused and does not wrap to a valid one.
template <class T> struct Integer {
  template <class Given, class = if_integer<Given>> Integer(Given given) noexcept {
    constexpr T least = std::numeric_limits<T>::min(), most = std::numeric_limits<T>::max();
    if constexpr (std::is_signed_v<Given>) value = static_cast<T>(std::clamp<int64_t>(given, least, most));
    else value = static_cast<T>(std::min<uint64_t>(given, most));
  }
  T value;
};

// One integer, {1, 2, 3}, or a container of integers.
template <class T> class Integers {
public:
  Integers() = default;
  template <class Given, class = if_integer<Given>> Integers(Given one) : values_{Integer<T>(one).value} {}
  Integers(std::initializer_list<Integer<T>> values) { append(values); }
  template <class Range, class = if_integer<std::remove_const_t<element_of<const Range>>>>
  Integers(const Range &values) {
    append(values);
  }

  const T *data() const noexcept { return values_.data(); }
  size_t size() const noexcept { return values_.size(); }

private:
  template <class Range> void append(const Range &values) {
    values_.reserve(std::size(values));
    for (const Integer<T> integer : values) values_.push_back(integer.value);
  }
  std::vector<T> values_;
};

} // namespace detail

using Lengths = detail::Integers<int64_t>;

// One number, {0.1, 0.4}, or a vector of doubles.
class Reals : public std::vector<double> {
public:
  Reals() = default;
  Reals(double one) : vector{one} {}
  Reals(std::initializer_list<double> values) : vector(values) {}
  Reals(const std::vector<double> &values) : vector(values) {}
};

// As Lengths, or `none` for all the axes.
class AxisList : public detail::Integers<int32_t> {
public:
  using Integers::Integers;
  AxisList() = default;
  AxisList(std::nullopt_t) noexcept : is_all_(true) {}
  size_t size() const noexcept { return is_all_ ? SPRY_ALL_AXES : Integers::size(); }

private:
  bool is_all_ = false;
};

class Array;

// One entry of a key: an integer, a slice(), `newaxis`, `ellipsis`, or an array of integers or a mask, which it
// borrows.
struct Index {
  Index(const Array &array) noexcept;
  template <class Given, class = detail::if_integer<Given>>
  Index(Given position) noexcept : raw(spry_index_at(detail::Integer<int64_t>(position).value)) {}
  constexpr explicit Index(spry_index entry) noexcept : raw(entry) {}
  spry_index raw;
};

inline constexpr Index newaxis{spry_index{SPRY_INDEX_NEW_AXIS, 0, 0, 0}};
inline constexpr Index ellipsis{spry_index{SPRY_INDEX_ELLIPSIS, 0, 0, 0}};

// These are Python's: slice() is `:`, slice(3) is `:3`, and slice(none, none, -1) is `::-1`.
inline Index slice(MaybeInt start, MaybeInt stop, int64_t step = 1) noexcept {
  return Index(spry_index_slice(start.value_or(SPRY_UNSET), stop.value_or(SPRY_UNSET), step));
}
inline Index slice(MaybeInt stop = none) noexcept { return slice(none, stop); }

namespace detail {

inline std::vector<spry_index> entries(const std::vector<Index> &key) {
  std::vector<spry_index> all;
  for (const Index &entry : key) all.push_back(entry.raw);
  return all;
}

} // namespace detail
} // namespace spry

#endif
