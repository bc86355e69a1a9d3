// The operators of spry::Array. They mean what Python's do, so / never truncates. Include <spry_array.hpp>.
#ifndef SPRY_OPERATORS_HPP
#define SPRY_OPERATORS_HPP

#include "operations.hpp"

namespace spry {
namespace detail {

// An operator applies to an array, beside an array or a scalar.
template <class A, class B>
using if_operands = std::enable_if_t<(std::is_same_v<A, Array> || std::is_same_v<B, Array>) &&
                                     std::is_convertible_v<A, Operand> && std::is_convertible_v<B, Operand>>;

} // namespace detail

#define SPRY_BINARY(symbol, name)                                                                                \
  template <class A, class B, class = detail::if_operands<A, B>> Array operator symbol(const A &a, const B &b) { \
    return spry::name(a, b);                                                                                     \
  }
// An operator in place writes the array's own elements, which all its copies and views see.
#define SPRY_ARITHMETIC(symbol, name)                                                                            \
  SPRY_BINARY(symbol, name)                                                                                      \
  inline void operator symbol##=(const Array &x, Operand value) { update(x, #name, value); }                    \
  inline void operator symbol##=(const Array &&x, Operand value) { update(std::move(x).as_target(), #name, value); }

SPRY_ARITHMETIC(+, add)
SPRY_ARITHMETIC(-, subtract)
SPRY_ARITHMETIC(*, multiply)
SPRY_ARITHMETIC(/, divide)
SPRY_ARITHMETIC(%, remainder)
SPRY_ARITHMETIC(&, bitwise_and)
SPRY_ARITHMETIC(|, bitwise_or)
SPRY_ARITHMETIC(^, bitwise_xor)
SPRY_ARITHMETIC(<<, bitwise_left_shift)
SPRY_ARITHMETIC(>>, bitwise_right_shift)
SPRY_BINARY(==, equal)
SPRY_BINARY(!=, not_equal)
SPRY_BINARY(<, less)
SPRY_BINARY(<=, less_equal)
SPRY_BINARY(>, greater)
SPRY_BINARY(>=, greater_equal)
SPRY_BINARY(&&, logical_and)
SPRY_BINARY(||, logical_or)

#undef SPRY_ARITHMETIC
#undef SPRY_BINARY

inline Array operator+(const Array &x) { return positive(x); }
inline Array operator-(const Array &x) { return negative(x); }
inline Array operator~(const Array &x) { return bitwise_invert(x); }
inline Array operator!(const Array &x) { return logical_not(x); }

} // namespace spry

#endif
