#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::asarray({3, -1, 4, -1});
  std::cout << x[x > 0] << '\n';  // => [3 4]
  x.at(x < 0) = 0;
  x.at(spry::asarray({1, 1})) += 1;
  std::cout << x << bincount(x) << '\n';  // => [3 2 4 0][1 0 1 1 1]
}
