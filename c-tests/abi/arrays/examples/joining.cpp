#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::arange(3);
  std::cout << spry::concat({x, roll(x, 1)}) << '\n';  // => [0 1 2 2 0 1]
  std::cout << pad(x, {2, 1}, "reflect") << '\n';      // => [2 1 0 1 2 1]
}
