#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = reshape(spry::arange(6), {2, 3});
  std::cout << x(spry::ellipsis, -1) << '\n';              // => [2 5]
  std::cout << flip(matrix_transpose(x))[0] << '\n';       // => [5 2]
  std::cout << windows(spry::arange(6), 4, 2)[1] << '\n';  // => [2 3 4 5]
}
