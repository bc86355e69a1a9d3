#include <iostream>
#include <spry_array.hpp>

int main() {
  const spry::Array x = spry::zeros(5, SPRY_INT32);
  x(spry::slice(1, 4)) = 7;                      // This is assign.
  x += 1;                                        // This is update.
  std::cout << astype(x, SPRY_FLOAT32) << '\n';  // => [1. 8. 8. 8. 1.]
}
