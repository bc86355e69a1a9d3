#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::asarray({3.0, 1.0, 4.0, 2.0});
  const auto [values, positions] = top_k(x, 2);
  std::cout << values << positions << '\n';  // => [4. 3.][2 0]
  std::cout << median(x) << '\n';            // => 2.5
}
