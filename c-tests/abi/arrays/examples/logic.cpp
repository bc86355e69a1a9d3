#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::arange(5);
  std::cout << ((x > 0) & (x < 3)) << '\n';       // => [False  True  True False False]
  std::cout << where(x % 2 == 0, x, -1) << '\n';  // => [ 0 -1  2 -1  4]
}
