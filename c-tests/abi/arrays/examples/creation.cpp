#include <iostream>
#include <spry_array.hpp>

int main() {
  std::cout << spry::linspace(0, 1, 5) << '\n';          // => [0.   0.25 0.5  0.75 1.  ]
  std::cout << spry::full(3, 7, SPRY_FLOAT32) << '\n';   // => [7. 7. 7.]
  std::cout << tril(spry::ones({3, 3}), -1)[2] << '\n';  // => [1. 1. 0.]
}
