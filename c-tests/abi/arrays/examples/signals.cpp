#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::asarray({4.0, 0.0, 0.0, 8.0});
  std::cout << convolve(x, spry::asarray({0.5, 0.5}), "valid") << '\n';  // => [2. 0. 4.]
  const spry::Array b = spry::asarray({1.0}), a = spry::asarray({1.0, -0.5});
  const auto [first, state] = lfilter_with_state(b, a, x(spry::slice(2)), spry::zeros(1));
  const auto [second, last] = lfilter_with_state(b, a, x(spry::slice(2, 4)), state);
  std::cout << first << second << '\n';  // => [4. 2.][1.  8.5]
}
