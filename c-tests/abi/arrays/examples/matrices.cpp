#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array a = spry::asarray({{4.0, 0.0}, {0.0, 2.0}});
  std::cout << solve(a, spry::asarray({2.0, 3.0})) << '\n';  // => [0.5 1.5]
  const auto [values, vectors] = eigh(a);
  std::cout << values << '\n';  // => [2. 4.]
}
