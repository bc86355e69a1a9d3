#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::asarray({1, 2, 3, 4});
  std::cout << cumulative_sum(x) << '\n';  // => [ 1  3  6 10]
  std::cout << diff(x * x) << '\n';        // => [3 5 7]
}
