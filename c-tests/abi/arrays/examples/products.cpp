#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::asarray({{1, 2}, {3, 4}});
  std::cout << matmul(x, x)[0] << '\n';  // => [ 7 10]
  std::cout << vecdot(x, x) << '\n';     // => [ 5 25]
}
