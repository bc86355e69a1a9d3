/* The caching allocator: reuse, splitting and merging, counters, the limit and trim. */
#include "stand-in/fixtures.h"

/* Half the bytes of the hazard's limit of 1 GiB. No test touches them. */
static int64_t half_limit(void) { return quick() ? 16 * MIB : 512 * MIB; }

static uint64_t on_device(const char *name) { return counter(formatted("%s@%s", name, test_device())); }
static spry_buffer bytes_on(spry_stream stream, int64_t bytes) { return vector_on(stream, bytes / 4); }
static spry_buffer some_bytes(int64_t bytes) { return bytes_on(test_stream(), bytes); }
static void start_empty(void) { OK(spry_memory_trim(NULL)); }
static void set_limit(int64_t bytes) { set_setting("memory.limit_bytes", formatted("%lld", (long long)bytes)); }

static void a_freed_block_serves_the_next_request(void) {
  for (int64_t bytes = 4; bytes <= 64 * MIB; bytes *= 8) {
    context("%lld bytes", (long long)bytes);
    OK(spry_buffer_free(some_bytes(bytes)));
    uint64_t before = counter("memory.backend_allocations");
    for (int round = 0; round < 50; round++) OK(spry_buffer_free(some_bytes(bytes)));
    CHECK_EQ(counter("memory.backend_allocations"), before);
  }
}

static void blocks_split_and_merge(void) {
  start_empty();
  OK(spry_buffer_free(some_bytes(64 * MIB)));
  uint64_t before = counter("memory.backend_allocations");
  spry_buffer quarters[4];
  for (int k = 0; k < 4; k++) quarters[k] = some_bytes(16 * MIB);
  for (int k = 0; k < 4; k++) OK(spry_buffer_free(quarters[(3 * k + 1) % 4]));
  some_bytes(64 * MIB);
  CHECK_EQ(counter("memory.backend_allocations"), before);
}

static void the_smallest_block_that_fits_is_taken(void) {
  for (int first = 0; first < 2; first++) {
    size_t mark = owned_mark();
    start_empty();
    spry_buffer blocks[] = {some_bytes(8 * MIB), some_bytes(32 * MIB)};
    OK(spry_buffer_free(blocks[first]));
    OK(spry_buffer_free(blocks[!first]));
    uint64_t before = counter("memory.backend_allocations");
    some_bytes(6 * MIB);
    some_bytes(30 * MIB);
    CHECK_EQ(counter("memory.backend_allocations"), before);
    free_since(mark);
  }
}

static void live_buffers_never_share_memory(void) {
  struct {
    spry_buffer buffer;
    char *start, *end;
  } live[64] = {0};
  spry_stream streams[] = {test_stream(), new_stream(NULL)};
  for (int round = 0; round < (quick() ? 500 : 5000) && !failures(); round++) {
    int64_t slot = random_between(0, COUNT(live) - 1), length = random_between(1, 1 << random_between(0, 20));
    spry_stream stream = streams[random_between(0, 1)];
    OK(spry_buffer_free(live[slot].buffer));
    live[slot].buffer = vector_on(stream, length);
    char *start = address_of(stream, live[slot].buffer), *end = start + 4 * length;
    live[slot].start = live[slot].end = NULL;
    CHECK_EQ((uintptr_t)start % 64, 0);
    for (size_t other = 0; other < COUNT(live); other++) CHECK(end <= live[other].start || live[other].end <= start);
    live[slot].start = start, live[slot].end = end;
  }
}

static void counters_follow_live_reserved_and_peak_bytes(void) {
  start_empty();
  CHECK_EQ(counter("memory.bytes_reserved"), 0);
  spry_buffer first = some_bytes(8 * MIB), second = some_bytes(4 * MIB), view = new_slice(second, 0, 0, 1, 1);
  OK(spry_buffer_free(first));
  OK(spry_buffer_free(second));
  CHECK_EQ(counter("memory.bytes_in_use"), 4 * MIB);
  CHECK_EQ(on_device("memory.bytes_in_use"), 4 * MIB);
  CHECK_EQ(on_device("memory.bytes_peak"), 12 * MIB);
  CHECK(on_device("memory.bytes_reserved") >= 12 * MIB);
  CHECK_EQ(counter(on_gpu() ? "memory.bytes_in_use@cpu" : "memory.bytes_in_use@pinned"), 0);
  OK(spry_buffer_free(view));
  CHECK_EQ(counter("memory.bytes_in_use"), 0);
  OK(spry_memory_trim(test_device()));
  CHECK_EQ(on_device("memory.bytes_reserved"), 0);
  CHECK_EQ(on_device("memory.bytes_peak"), 0);
  CHECK_EQ(counter("memory.backend_frees"), counter("memory.backend_allocations"));
}

static void a_trim_keeps_what_is_live(void) {
  start_empty();
  spry_buffer kept = filled_on(test_stream(), 7);
  OK(spry_buffer_free(some_bytes(64 * MIB)));
  OK(spry_memory_trim(NULL));
  CHECK(on_device("memory.bytes_reserved") < 8 * MIB);
  CHECK_HOLDS(test_stream(), kept, 7);
  REFUSED(spry_memory_trim("abacus"), SPRY_ERROR_ARGUMENT, "abacus");
}

static void shared_memory_is_pooled_too(void) {
  const char *in_use = on_gpu() ? "memory.bytes_in_use@pinned" : "memory.bytes_in_use@cpu";
  start_empty();
  spry_buffer whole = shared_vector_on(test_stream(), 2 * MIB);
  CHECK_EQ(counter(in_use), 8 * MIB);
  OK(spry_buffer_free(whole));
  uint64_t before = counter("memory.backend_allocations");
  size_t mark = owned_mark();
  shared_vector_on(test_stream(), MIB);
  shared_vector_on(test_stream(), MIB);
  CHECK_EQ(counter("memory.backend_allocations"), before);
  free_since(mark);
  OK(spry_memory_trim(NULL));
  CHECK_EQ(counter("memory.bytes_reserved"), 0);
}

static void cached_memory_is_no_false_exhaustion(void) {
  start_empty();
  set_limit(2 * half_limit());
  OK(spry_buffer_free(some_bytes(half_limit())));
  OK(spry_buffer_free(some_bytes(3 * half_limit() / 2)));
  some_bytes(2 * half_limit());
  CHECK_EQ(on_device("memory.bytes_reserved_peak"), 2 * half_limit());
}

static void many_small_blocks_make_way_for_a_large_one(void) {
  start_empty();
  set_limit(16 * MIB);
  size_t mark = owned_mark();
  for (int k = 0; k < 400; k++) some_bytes(4 * random_between(1, 8 * KIB));
  free_since(mark);
  some_bytes(16 * MIB);
}

static void the_limit_gives_figures_and_leaves_all_usable(void) {
  start_empty();
  set_limit(32 * MIB);
  spry_buffer held = some_bytes(20 * MIB), refused = {1};
  set_all(test_stream(), new_slice(held, 0, 0, LENGTH, 1), 3);
  REFUSED(spry_buffer_create(test_stream(), SPRY_UINT8, SHAPE(16 * MIB), &refused), SPRY_ERROR_OUT_OF_MEMORY,
          formatted("16777216 20971520 33554432 %s", test_device()));
  CHECK_EQ(refused.id, 0);
  CHECK_EQ(on_device("memory.bytes_in_use"), 20 * MIB);
  CHECK_HOLDS(test_stream(), new_slice(held, 0, 0, LENGTH, 1), 3);
  some_bytes(12 * MIB);
  set_limit(0);
  some_bytes(16 * MIB);
}

static void more_than_the_machine_has_is_an_error(void) {
  spry_buffer refused;
  REFUSED(spry_buffer_create(test_stream(), SPRY_UINT8, SHAPE((int64_t)1 << 50), &refused), SPRY_ERROR_OUT_OF_MEMORY,
          "1125899906842624");
  CHECK_HOLDS(test_stream(), filled_on(test_stream(), 5), 5);
  CHECK(counter("memory.bytes_reserved_peak") < (uint64_t)1 << 40);
}

static void check_memory_is_not_stranded(bool free_the_stream) {
  start_empty();
  set_limit(48 * MIB);
  spry_stream other = new_stream(NULL);
  spry_buffer used = bytes_on(other, 32 * MIB), start = set_all(other, new_slice(used, 0, 0, LENGTH, 1), 1);
  OK(spry_buffer_free(start));
  OK(spry_buffer_free(used));
  if (free_the_stream) OK(spry_stream_free(other));
  some_bytes(32 * MIB);
}

static void a_freed_stream_strands_no_memory(void) { check_memory_is_not_stranded(true); }
static void an_idle_stream_strands_no_memory(void) { check_memory_is_not_stranded(false); }

static void short_lived_streams_do_not_grow_the_pool(void) {
  start_empty();
  for (int round = 0; round < 200; round++) {
    size_t mark = owned_mark();
    spry_stream stream = new_stream(NULL);
    set_all(stream, new_slice(bytes_on(stream, 4 * MIB), 0, 0, LENGTH, 1), round);
    OK(spry_stream_sync(stream));
    free_since(mark);
  }
  CHECK(on_device("memory.bytes_reserved_peak") <= 8 * MIB);
}

/* Sizes grow by `step_percent`, and with `keeps_last` each buffer is made before the last is freed, as realloc does. */
static void check_growth(spry_buffer (*make)(spry_stream, int64_t), int step_percent, bool keeps_last) {
  const int64_t largest = (quick() ? 128 : 640) * MIB;
  spry_buffer last = {0};
  context("steps of %d%%, %d live", step_percent, 1 + keeps_last);
  start_empty();
  for (int64_t bytes = largest / 4; bytes <= largest; bytes += bytes * step_percent / 100) {
    spry_buffer next = make(test_stream(), bytes / 4);
    OK(spry_buffer_free(keeps_last ? last : next));
    if (keeps_last) last = next;
  }
  OK(spry_buffer_free(last));
  CHECK(counter("memory.bytes_reserved_peak") <= (uint64_t)((1 + keeps_last) * largest * 3 / 2 + 64 * MIB));
}

static void a_growing_buffer_does_not_keep_every_earlier_size(void) {
  for (int keeps_last = 0; keeps_last < 2; keeps_last++) {
    check_growth(vector_on, 1, keeps_last);
    check_growth(vector_on, 30, keeps_last);
  }
  check_growth(shared_vector_on, 5, false);
}

static void phases_of_different_sizes_soon_stop_calling_the_driver(void) {
  const int64_t phases[][3] = {{40, 40, 40}, {100}, {70, 70}, {130, 2}};
  uint64_t before = 0;
  start_empty();
  for (int round = 0; round < 10; round++) {
    if (round == 3) before = counter("memory.backend_allocations");
    for (size_t phase = 0, mark = owned_mark(); phase < COUNT(phases); phase++, free_since(mark)) {
      for (int k = 0; k < 3; k++) some_bytes(phases[phase][k] * MIB);
    }
  }
  CHECK_EQ(counter("memory.backend_allocations"), before);
}

static void cache_a_plan(void) {
  size_t mark = owned_mark();
  spry_buffer x = upload(SPRY_COMPLEX64, SHAPE(64), scratch(64 * 8));
  OK(spry_fft(test_stream(), x, x, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  free_since(mark);
  CHECK(on_device("fft.plans_cached") > 0);
}

static void exhaustion_and_trim_drop_idle_plans(void) {
  cache_a_plan();
  OK(spry_memory_trim(test_device()));
  CHECK_EQ(on_device("fft.plans_cached"), 0);
  cache_a_plan();
  set_limit(8 * MIB);
  some_bytes(8 * MIB);
  CHECK_EQ(on_device("fft.plans_cached"), 0);
}

TEST_MAIN(CASE(a_freed_block_serves_the_next_request), CASE(blocks_split_and_merge),
          CASE(the_smallest_block_that_fits_is_taken), CASE(live_buffers_never_share_memory),
          CASE(counters_follow_live_reserved_and_peak_bytes), CASE(a_trim_keeps_what_is_live),
          CASE(shared_memory_is_pooled_too), CASE(cached_memory_is_no_false_exhaustion),
          CASE(many_small_blocks_make_way_for_a_large_one), CASE(the_limit_gives_figures_and_leaves_all_usable),
          CASE(more_than_the_machine_has_is_an_error), CASE(a_freed_stream_strands_no_memory),
          CASE(an_idle_stream_strands_no_memory), CASE(short_lived_streams_do_not_grow_the_pool),
          CASE(a_growing_buffer_does_not_keep_every_earlier_size),
          CASE(phases_of_different_sizes_soon_stop_calling_the_driver), CASE(exhaustion_and_trim_drop_idle_plans))
