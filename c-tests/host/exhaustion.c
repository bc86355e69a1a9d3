/* A process that runs out of address space while it makes handles gets an error, and can go on. */
#include "stand-in/fixtures.h"

#include <stdio.h>
#include <sys/resource.h>

enum { MAX_HANDLES = 1 << 21 };

static spry_stream cpu;
static spry_buffer base;
static int64_t ones[SPRY_MAX_RANK];
static int releases;

static void count_release(void *unused) { (void)unused, releases++; }

static spry_error *make_view(void *out) { return spry_buffer_slice(base, 0, 0, 1, 1, out); }
static spry_error *make_deep_view(void *out) { return spry_buffer_view(base, ones, ones, SPRY_MAX_RANK, 0, out); }
static spry_error *make_buffer(void *out) { return spry_buffer_create(cpu, SPRY_INT32, RANK_0, out); }
static spry_error *make_event(void *out) { return spry_event_record(cpu, out); }
static spry_error *make_stream(void *out) { return spry_stream_create("cpu", out); }
static spry_error *make_recorder(void *out) { return spry_program_begin(cpu, out); }
static spry_error *make_kernel(void *out) { return spry_kernel_create("", "T y", "y = 1", NULL, out); }

static spry_error *make_import(void *out) {
  return spry_buffer_import(cpu, SPRY_INT64, ones, NULL, SPRY_MAX_RANK, ones, 8, 0, count_release, NULL, out);
}

static spry_error *free_buffer(uint64_t id) { return spry_buffer_free((spry_buffer){id}); }
static spry_error *free_event(uint64_t id) { return spry_event_free((spry_event){id}); }
static spry_error *free_stream(uint64_t id) { return spry_stream_free((spry_stream){id}); }
static spry_error *free_kernel(uint64_t id) { return spry_kernel_free((spry_kernel){id}); }

static const struct {
  const char *name;
  spry_error *(*make)(void *out), *(*free)(uint64_t id);
} kinds[] = {{"view", make_view, free_buffer},         {"deep view", make_deep_view, free_buffer},
             {"buffer", make_buffer, free_buffer},     {"import", make_import, free_buffer},
             {"event", make_event, free_event},        {"stream", make_stream, free_stream},
             {"recorder", make_recorder, free_stream}, {"kernel", make_kernel, free_kernel}};

static void allow_growth_of(int64_t bytes) {
  long pages = 0;
  struct rlimit limit;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%ld", &pages) == 1 && fclose(file) == 0);
  CHECK_EQ(getrlimit(RLIMIT_AS, &limit), 0);
  limit.rlim_cur = (rlim_t)(pages * sysconf(_SC_PAGESIZE) + bytes);
  CHECK_EQ(setrlimit(RLIMIT_AS, &limit), 0);
}

static void exhausts(void) {
  int kind = atoi(getenv("KIND"));
  uint64_t *ids = scratch(MAX_HANDLES * sizeof *ids);
  context("%s, %s MiB", kinds[kind].name, getenv("MIB"));
  for (int axis = 0; axis < SPRY_MAX_RANK; axis++) ones[axis] = 1;
  cpu = new_stream("cpu");
  base = filled_on(cpu, 3);
  allow_growth_of(atoi(getenv("MIB")) * MIB);

  spry_error *error = NULL;
  int made = 0;
  while (made < MAX_HANDLES && !(error = kinds[kind].make(&ids[made]))) made++;
  REFUSED(error, SPRY_ERROR_OUT_OF_MEMORY, "memory");
  CHECK(made > 1000);
  CHECK_EQ(releases, 0);
  CHECK_ALL(data_of(base, SPRY_ACCESS_READ), LENGTH, 3);
  while (made > 0) OK(kinds[kind].free(ids[--made]));
  if (OK(kinds[kind].make(ids))) OK(kinds[kind].free(ids[0]));
}

/* With one limit it is a table of handles that cannot grow, and with another some small allocation fails first. */
static void every_kind_of_handle_is_refused_cleanly(void) {
  if (under_sanitizer()) SKIP("a sanitizer needs the address space");
  if (getenv("SPRY_TEST_EMULATOR")) SKIP("an emulator ignores limits on the address space");
  for (size_t kind = 0; kind < COUNT(kinds); kind++) {
    for (int mib = 20; mib <= 44; mib += 8) RUN_CHILD(exhausts, formatted("KIND=%zu", kind), formatted("MIB=%d", mib));
  }
}

TEST_MAIN(CASE(every_kind_of_handle_is_refused_cleanly), CHILD_CASE(exhausts))
