#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::asarray({1.0f, 0.0f, -1.0f, 0.0f});
  std::cout << abs(rfft(x)) << '\n';                // => [0. 2. 0.]
  std::cout << fftshift(spry::fftfreq(4)) << '\n';  // => [-0.5  -0.25  0.    0.25]
}
