#include <spry_array.hpp>

#include <iostream>

int main() {
  spry::Stream stream;
  spry::Kernel saxpy("T a, T x", "T y", "y += a * x");
  auto x = spry::Buffer::from_host(stream, std::vector<float>{1, 2, 3});
  auto y = spry::Buffer::empty<float>(stream, {3});
  spry::fill(stream, y, 0);
  saxpy(stream, 2.0f, x, y);
  const auto result = flip(flip(spry::asarray(y))).to_vector<float>();
  std::cout << result[0] << ' ' << result[1] << ' ' << result[2] << '\n';
}
