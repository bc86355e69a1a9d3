// Solves a Poisson problem by conjugate gradients, with the whole loop on the device.
//
//   poisson [SIDE [SOLUTION.f64]]
#include "poisson.hpp"
#include "poisson_problem.hpp"
#include "timing.hpp"

int main(int argc, char **argv) try {
  const Problem problem(argc, argv);
  const auto compiled = spry::compile(solve_poisson);
  const spry::Array f = problem.charges(0, problem.side);
  const auto u = compiled(f, problem.tolerance).to_vector<double>();
  problem.report(u, f.device(), median_microseconds([&] { compiled(f, problem.tolerance); }));
} catch (const std::exception &error) {
  FAIL("%s", error.what());
}
