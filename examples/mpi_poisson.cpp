// The Poisson example with its rows spread over MPI ranks, which exchange halos and sums in each step.
//
//   mpirun -n 4 mpi_poisson [SIDE [SOLUTION.f64]]
//
// The exchanges go through host memory, so any MPI will do: it need not know of CUDA.
#include "poisson.hpp"
#include "poisson_problem.hpp"

#include <mpi.h>

using namespace spry;

// The ranks of one machine take its GPUs in turn. SPRY_DEVICE overrides that, unless it is just "cuda".
static Stream stream_for_this_rank() {
  MPI_Comm machine;
  int local_rank;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  const char *wanted = std::getenv("SPRY_DEVICE");
  const auto all = devices(); // the GPUs, then the CPU
  if (all.size() == 1 || (wanted && std::string(wanted) != "cuda")) return Stream();
  return Stream(all[local_rank % (all.size() - 1)].id);
}

static Array total(const Array &own) {
  double sum = own.item<double>();
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return asarray(sum);
}

// Sends a row to one rank, and takes another's into a halo. At the grid's edge that rank is MPI_PROC_NULL.
static void pass_row(const Array &row, int to, const Array &halo, int from) {
  std::vector<double> sent = row.to_vector<double>(), received(sent.size());
  MPI_Sendrecv(sent.data(), sent.size(), MPI_DOUBLE, to, 0, received.data(), received.size(), MPI_DOUBLE, from, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  halo() = asarray(received);
}

static void run(const Problem &problem, int rank, int ranks) {
  if (problem.side < ranks) throw std::invalid_argument("there are more ranks than rows");
  const Stream stream = stream_for_this_rank();
  const UseStream use(stream);
  const auto first_row = [&](int of) { return problem.side * of / ranks; };
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

  const double start = microseconds();
  Array r = problem.charges(first_row(rank), first_row(rank + 1)), u = zeros_like(r), p = pad(r, 1);
  Array squares = total(sum(r * r));
  for (const Array enough = problem.tolerance * problem.tolerance * squares; squares > enough;) {
    pass_row(p[1], above, p[-1], below);
    pass_row(p[-2], below, p[0], above);
    squares = step(u, r, p, squares, total);
  }

  std::vector<int> counts, starts;
  for (int of = 0; of < ranks; of++) counts.push_back(first_row(of + 1) - first_row(of)), starts.push_back(first_row(of));
  MPI_Datatype row;
  MPI_Type_contiguous(problem.side, MPI_DOUBLE, &row);
  MPI_Type_commit(&row);
  std::vector<double> own = u.to_vector<double>(), whole(rank == 0 ? problem.side * problem.side : 0);
  MPI_Gatherv(own.data(), counts[rank], row, whole.data(), counts.data(), starts.data(), row, 0, MPI_COMM_WORLD);
  MPI_Type_free(&row);
  if (rank == 0) problem.report(whole, std::to_string(ranks) + " ranks on " + u.device(), microseconds() - start);
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    run(Problem(argc, argv), rank, ranks);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "rank %d: %s\n", rank, error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
