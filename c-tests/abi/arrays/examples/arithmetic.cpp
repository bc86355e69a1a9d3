#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::arange(-2, 3);
  std::cout << x * x + 1 << '\n';             // => [5 2 1 2 5]
  std::cout << floor_divide(x, 2) << '\n';    // => [-1 -1  0  0  1]
  std::cout << clip(x / 2, 0, 0.75) << '\n';  // => [0.   0.   0.   0.5  0.75]
}
