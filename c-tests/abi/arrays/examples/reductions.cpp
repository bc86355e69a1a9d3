#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::asarray({{1.0, 5.0, 3.0}, {4.0, 2.0, 6.0}});
  std::cout << mean(x, 0) << '\n';                           // => [2.5 3.5 4.5]
  std::cout << argmax(x, -1) << '\n';                        // => [1 2]
  std::cout << (x - max(x, -1, spry::keepdims))[0] << '\n';  // => [-4.  0. -2.]
}
