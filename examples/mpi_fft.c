/* A 2-D FFT whose rows are spread over MPI ranks in slabs, compared with the same transform on one rank.
 *
 *   mpirun -n 2 mpi_fft
 *
 * Each rank transforms its rows, all exchange blocks so that each holds whole columns, and each transforms those.
 * The exchange goes through shared buffers, so any MPI will do: it need not know of CUDA.
 */
#include "must.h"
#include <math.h>
#include <mpi.h>

enum { ROWS = 240, COLUMNS = 360 };

/* The ranks of one machine take its GPUs in turn. SPRY_DEVICE overrides that, unless it is just "cuda". */
static spry_stream stream_for_this_rank(void) {
  MPI_Comm machine;
  int local_rank;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);

  size_t devices; /* the GPUs, then the CPU */
  spry_device_info device = {.struct_size = sizeof device};
  const char *wanted = getenv("SPRY_DEVICE");
  must(spry_device_count(&devices));
  bool spread = devices > 1 && (!wanted || !strcmp(wanted, "cuda"));
  if (spread) must(spry_device_describe(local_rank % (devices - 1), &device));
  spry_stream stream;
  must(spry_stream_create(spread ? device.id : NULL, &stream));
  return stream;
}

/* Some rows of the input, which has no symmetry to hide a misplaced block. */
static spry_buffer make_rows(spry_stream stream, int64_t first, int64_t count) {
  spry_buffer rows;
  must(spry_buffer_create(stream, SPRY_COMPLEX128, SPRY_SHAPE(count, COLUMNS), &rows));
  must(spry_launch_text(stream, "int64 first", "complex128 z",
                        "double k = first + i; z = complex<double>(sin(1e-3 * k * k), cos(sqrt(k)))", NULL,
                        SPRY_ARGS(spry_arg_i64(first * COLUMNS), spry_arg_buffer(rows))));
  return rows;
}

static void *host_data(spry_buffer buffer, uint32_t access) {
  void *data;
  must(spry_buffer_data(buffer, access, &data));
  return data;
}

/* Takes this rank's rows of the input, which it overwrites, and returns its columns of the result. */
static spry_buffer slab_fft(spry_stream stream, spry_buffer rows, int ranks) {
  const int64_t height = ROWS / ranks, width = COLUMNS / ranks, blocks_shape[] = {ranks, height, width};
  spry_buffer blocks, outgoing, incoming, columns;
  must(spry_buffer_view(rows, blocks_shape, (int64_t[]){width, COLUMNS, 1}, 3, 0, &blocks));
  must(spry_buffer_create_shared(stream, SPRY_COMPLEX128, blocks_shape, 3, &outgoing));
  must(spry_buffer_create_shared(stream, SPRY_COMPLEX128, SPRY_SHAPE(ROWS, width), &incoming));
  must(spry_buffer_create(stream, SPRY_COMPLEX128, SPRY_SHAPE(ROWS, width), &columns));

  must(spry_fft(stream, rows, rows, SPRY_AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  must(spry_copy(stream, blocks, outgoing));
  MPI_Alltoall(host_data(outgoing, SPRY_ACCESS_READ), height * width, MPI_C_DOUBLE_COMPLEX,
               host_data(incoming, SPRY_ACCESS_WRITE), height * width, MPI_C_DOUBLE_COMPLEX, MPI_COMM_WORLD);
  must(spry_copy(stream, incoming, columns));
  must(spry_fft(stream, columns, columns, SPRY_AXES(0), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));

  must(spry_buffer_free(blocks));
  must(spry_buffer_free(outgoing));
  must(spry_buffer_free(incoming));
  return columns;
}

/* The squared distance of these columns from those of the whole transform, done on this rank alone. */
static double squared_error(spry_stream stream, spry_buffer columns, int64_t first, int64_t count) {
  spry_buffer whole = make_rows(stream, 0, ROWS), expected, sum;
  spry_kernel distance;
  double result;
  must(spry_fft(stream, whole, whole, NULL, SPRY_ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  must(spry_buffer_slice(whole, 1, first, first + count, 1, &expected));
  must(spry_buffer_create(stream, SPRY_FLOAT64, NULL, 0, &sum));
  must(spry_reduction_create("T x, T y", "float64 sum", "norm(x - y)", "a + b", "sum = a", "0", NULL, &distance));
  must(spry_reduce(stream, distance,
                   SPRY_ARGS(spry_arg_buffer(columns), spry_arg_buffer(expected), spry_arg_buffer(sum)), NULL,
                   SPRY_ALL_AXES));
  must(spry_buffer_to_host(stream, sum, &result, sizeof result));
  must(spry_kernel_free(distance));
  must(spry_buffer_free(whole));
  must(spry_buffer_free(expected));
  must(spry_buffer_free(sum));
  return result;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ROWS % ranks || COLUMNS % ranks) FAIL("%d ranks do not divide %d x %d evenly", ranks, ROWS, COLUMNS);

  spry_stream stream = stream_for_this_rank();
  spry_device_info device = {.struct_size = sizeof device};
  must(spry_stream_device(stream, &device));
  printf("rank %d of %d is on %s\n", rank, ranks, device.id);

  spry_buffer rows = make_rows(stream, rank * (ROWS / ranks), ROWS / ranks), columns = slab_fft(stream, rows, ranks);
  double squared = squared_error(stream, columns, rank * (COLUMNS / ranks), COLUMNS / ranks);
  MPI_Allreduce(MPI_IN_PLACE, &squared, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  double error = sqrt(squared) / (ROWS * COLUMNS); /* the result's own norm is about ROWS * COLUMNS */
  if (rank == 0) printf("relative distance from the one-rank result: %.1e\n", error);

  must(spry_buffer_free(rows));
  must(spry_buffer_free(columns));
  must(spry_stream_free(stream));
  MPI_Finalize();
  return error < 1e-14 ? 0 : 1;
}
