/* How many graphs the driver is asked to keep, and that a function's graph outlasts its addresses. */
#include "stand-in/fixtures.h"
#include "stand-in/stand_in.h"

#include <spry_array.h>

/* The limits are those of docs/programs.md. */
enum { REPEATS = 32, OWN_GRAPHS = 16, GRAPHS_IN_PROCESS = 512 };
enum { STREAMS = 22, KERNELS = 30 };

static void repeat(spry_stream stream, const spry_kernel *kernels, int count, int laps) {
  const spry_buffer y = vector_on(stream, 1);
  for (int k = 0; k < count * laps; k++) OK(spry_launch(stream, kernels[k % count], ARGS(BUF(y))));
  OK(spry_stream_sync(stream));
}

static void streams_share_a_limit_and_stale_graphs_give_way(void) {
  spry_kernel kernels[KERNELS + 1];
  spry_stream streams[STREAMS];
  for (int k = 0; k <= KERNELS; k++) kernels[k] = new_kernel("", "int32 y", formatted("y = %d", k));
  const uint64_t before = stand_in()->live_objects().graph_instances;
  for (int k = 0; k < STREAMS; k++) repeat(streams[k] = new_stream(NULL), kernels, KERNELS, REPEATS);
  const uint64_t graphs = stand_in()->live_objects().graph_instances - before;
  CHECK(graphs >= GRAPHS_IN_PROCESS);
  CHECK(graphs <= GRAPHS_IN_PROCESS + OWN_GRAPHS * (STREAMS - GRAPHS_IN_PROCESS / KERNELS));

  const uint64_t replays = counter("kernel.replays");
  repeat(streams[0], &kernels[KERNELS], 1, 4 * KERNELS * REPEATS);
  CHECK(counter("kernel.replays") > replays);
  CHECK(stand_in()->live_objects().graph_instances - before <= graphs);
}

static spry_error *join(void *context, spry_stream s, const spry_buffer *in, size_t count, spry_buffer *results) {
  (void)context, (void)count;
  return spry_array_concat(s, LIST(spry_buffer, in[0], in[1]), 0, &results[0]);
}

static void a_function_of_copies_stays_one_graph_as_its_results_move(void) {
  const spry_buffer x = filled_on(test_stream(), 7), y = set_all(test_stream(), vector_on(test_stream(), 8), 7);
  spry_function function;
  spry_buffer results[6];
  REQUIRE(OK(spry_function_create(join, NULL, NULL, &function)));
  for (int k = 0; k < 6; k++) {
    stand_in()->reset_counts();
    REQUIRE(OK(spry_function_call(test_stream(), function, ARGS(BUF(x), BUF(y)), &results[k], 1, NULL)));
    own_buffer(results[k]);
  }
  CHECK_EQ(stand_in()->calls("cuGraphLaunch"), 1);
  CHECK_EQ(stand_in()->calls("cuMemcpyAsync") + stand_in()->calls("cuLaunchKernelEx"), 0);
  for (int k = 0; k < 6; k++) CHECK_ALL((int32_t *)download(results[k]), LENGTH + 8, 7);
  OK(spry_function_free(function));
}

TEST_MAIN(CASE(streams_share_a_limit_and_stale_graphs_give_way),
          CASE(a_function_of_copies_stays_one_graph_as_its_results_move))
