#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::asarray({0.0, 3.0});
  std::cout << hypot(x, 4) << '\n';  // => [4. 5.]
  std::cout << expit(x) << '\n';     // => [0.5        0.95257413]
}
