// NumPy's way of writing, for C++17. spry/operations.hpp lists the operations, and docs/arrays.md has the rules.
//
//   auto normalise = spry::compile([](spry::Array x) { return x / sum(x, -1, spry::keepdims); });
//   std::cout << normalise(spry::asarray({{1.0f, 3.0f}, {2.0f, 2.0f}}));
#ifndef SPRY_ARRAY_HPP
#define SPRY_ARRAY_HPP

#include "spry/array.hpp"
#include "spry/function.hpp"
#include "spry/operations.hpp"
#include "spry/operators.hpp"

namespace spry {

// This names a reduction's flag at the call: sum(x, -1, spry::keepdims).
inline constexpr bool keepdims = true;

} // namespace spry

#endif
