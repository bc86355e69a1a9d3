#include <spry_array.hpp>

#include <iostream>

int main() {
  const auto scale = spry::compile([](spry::Array x) { return irfft(rfft(x) * 2, 3); });
  const auto y = scale(spry::asarray({1.0f, 2.0f, 3.0f})).to_vector<float>();
  std::cout << y[0] << ' ' << y[1] << ' ' << y[2] << '\n';
}
