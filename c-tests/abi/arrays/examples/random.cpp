#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array state = spry::random_state(0);
  std::cout << random_bits(state, 2) << '\n';  // => [1713891541 3781805453]
  const auto noisy = spry::compile([](spry::Array x, spry::Array from) { return x + random_normal(from, x.shape()); });
  const spry::Array x = spry::zeros(3);
  std::cout << any(noisy(x, state) == noisy(x, state)) << '\n';  // => False
}
