// The computing part of the Poisson examples. Its twin in NumPy is benches/twins/poisson.py.
#include <spry_array.hpp>

// A view of all but the border, moved so many rows down and columns right.
inline spry::Array inner(const spry::Array &x, int down = 0, int right = 0) {
  return x(spry::slice(1 + down, x.shape(0) - 1 + down), spry::slice(1 + right, x.shape(1) - 1 + right));
}

// One step of conjugate gradients, in place. It gives the new sum of r * r. `total` adds a number up over all ranks.
template <class Total> spry::Array step(spry::Array u, spry::Array r, spry::Array p, spry::Array squares, Total total) {
  spry::Array q = 4 * inner(p) - inner(p, -1, 0) - inner(p, 1, 0) - inner(p, 0, -1) - inner(p, 0, 1);
  spry::Array alpha = squares / total(sum(inner(p) * q));
  u += alpha * inner(p);
  r -= alpha * q;
  spry::Array next = total(sum(r * r));
  inner(p) = r + next / squares * inner(p);
  return next;
}

// Solves -laplacian(u) = f on a grid of unit spacing, with zeros around it. The host takes no part in the loop.
inline spry::Array solve_poisson(spry::Array f, spry::Array tolerance) {
  spry::Array u = zeros_like(f), r = copy(f), p = pad(f, 1), first = sum(f * f);
  while_loop([&](spry::Array squares) { return squares > tolerance * tolerance * first; },
             [&](spry::Array squares) { return step(u, r, p, squares, [](spry::Array own) { return own; }); }, first);
  return u;
}
