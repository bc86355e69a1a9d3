/* spry as a guest in a process: loading, fork, exit, signals and floating-point modes. Each needs a new process. */
#define _GNU_SOURCE
#include "stand-in/fixtures.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>

/* Declares a case whose body runs in a new process, which must compile its kernels if the cache is "cold". */
#define IN_NEW_PROCESS(name, cache)                          \
  static void name(void) { RUN_CHILD(name##_child, cache); } \
  static void name##_child(void)
#define COLD "SPRY_CACHE_DISK_BYTES=0"
#define WARM "SPRY_CACHE_DISK_BYTES"
#define BOTH(name) CASE(name), CHILD_CASE(name##_child)

static int entries_in(const char *path) {
  int count = 0;
  DIR *folder = opendir(path);
  for (struct dirent *entry; folder && (entry = readdir(folder));) count += entry->d_name[0] != '.';
  if (folder) closedir(folder);
  return count;
}

static void check_a_launch(void) {
  spry_buffer x = filled_on(test_stream(), 1);
  OK(add(test_stream(), x, 1, x));
  CHECK_HOLDS(test_stream(), x, 2);
}

/* The alarm turns a hang into a failure. */
static void check_in_fork(void (*work)(void)) {
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    work();
    _exit(failures() > 0);
  }
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  CHECK_EQ(status, 0);
}

IN_NEW_PROCESS(loading_initialises_nothing, WARM) {
  if (!under_sanitizer()) {
    // An emulator has a thread of its own.
    CHECK_EQ(entries_in("/proc/self/task"), getenv("SPRY_TEST_EMULATOR") ? 2 : 1);
    CHECK(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) == NULL);
    check_in_fork(check_a_launch);
  }
  check_a_launch();
}

static struct {
  spry_stream stream;
  spry_buffer buffer;
  bool is_over;
} before_fork;

static void expect_refusals(void) {
  spry_stream stream;
  spry_buffer x = before_fork.buffer;
  REFUSED(spry_stream_create(NULL, &stream), SPRY_ERROR_UNSUPPORTED, "fork");
  REFUSED(add(before_fork.stream, x, 1, x), SPRY_ERROR_UNSUPPORTED, "fork");
  REFUSED(spry_stream_sync(before_fork.stream), SPRY_ERROR_UNSUPPORTED, "fork");
  REFUSED(spry_memory_trim(NULL), SPRY_ERROR_UNSUPPORTED, "fork");
  REFUSED(spry_buffer_free(x), SPRY_ERROR_UNSUPPORTED, "fork");
}

static void work_or_fork(int thread, void *launches) {
  if (thread == 0) {
    for (int round = 0; round < (quick() ? 2 : 10); round++) check_in_fork(expect_refusals);
    __atomic_store_n(&before_fork.is_over, true, __ATOMIC_SEQ_CST);
  }
  while (!__atomic_load_n(&before_fork.is_over, __ATOMIC_SEQ_CST)) {
    OK(add(before_fork.stream, before_fork.buffer, 1, before_fork.buffer));
    OK(spry_stream_sync(before_fork.stream));
    ++*(int32_t *)launches;
  }
}

IN_NEW_PROCESS(a_fork_amid_work_gets_errors_and_the_parent_goes_on, WARM) {
  int32_t launches = 0;
  check_a_launch();
  before_fork.stream = test_stream();
  before_fork.buffer = set_all(test_stream(), vector_on(test_stream(), 256 * KIB), 0);
  in_threads(2, work_or_fork, &launches);
  CHECK_HOLDS(test_stream(), before_fork.buffer, launches);
}

static void exit_normally(void) {
  alarm(10);
  exit(EXIT_SUCCESS);
}

/* The thread that forks has every thread-local filled, and their destructors would need the other thread's locks. */
static void fork_or_sync(int thread, void *unused) {
  (void)unused;
  if (thread == 0) {
    check_a_launch();
    OK(spry_buffer_free(vector_on(before_fork.stream, 1)));
    for (int round = 0; round < (quick() ? 2 : 100) && !failures(); round++) check_in_fork(exit_normally);
    __atomic_store_n(&before_fork.is_over, true, __ATOMIC_SEQ_CST);
  }
  while (!__atomic_load_n(&before_fork.is_over, __ATOMIC_SEQ_CST)) OK(spry_stream_sync(before_fork.stream));
}

/* The stream is the CPU's, because a CUDA driver's own exit handlers are not safe in a child. */
static void forks_and_exits(void) {
  before_fork.stream = test_stream();
  in_threads(2, fork_or_sync, NULL);
}

static void a_forked_child_may_call_exit(void) { RUN_CHILD(forks_and_exits, "SPRY_DEVICE=cpu"); }

static struct {
  spry_stream stream;
  spry_buffer x;
  spry_program program;
} left;

static void leave_work_queued(void) {
  spry_stream recorder = {0};
  left.stream = new_stream(NULL);
  left.x = set_all(left.stream, vector_on(left.stream, 256 * KIB), 0);
  OK(spry_program_begin(left.stream, &recorder));
  OK(add(recorder, left.x, 1, left.x));
  OK(spry_program_end(recorder, &left.program));
  for (int k = 0; k < 20; k++) OK(spry_program_run(left.stream, left.program));
  event_on(left.stream);
}

IN_NEW_PROCESS(exit_with_live_handles_and_queued_work, WARM) {
  leave_work_queued();
  exit(failures() > 0);
}

static void free_at_exit(void) {
  OK(spry_program_free(left.program));
  OK(spry_buffer_free(left.x));
  OK(spry_stream_free(left.stream));
  spry_error_free(spry_kernel_cache_clear());
  spry_error_free(spry_memory_trim(NULL));
  if (failures()) _exit(EXIT_FAILURE);
}

/* Registered first, the handler runs after the driver's own. */
IN_NEW_PROCESS(free_from_an_exit_handler, WARM) {
  atexit(free_at_exit);
  leave_work_queued();
  exit(EXIT_SUCCESS);
}

static void use_spry_as_the_thread_ends(void *unused) {
  (void)unused;
  check_a_launch();
}

static void launch_now_and_at_the_end(int thread, void *key) {
  check_a_launch();
  CHECK_EQ(pthread_setspecific(*(pthread_key_t *)key, (char *)key + thread), 0);
}

static void new_and_ending_threads_are_served_from_the_caches(void) {
  pthread_key_t key;
  check_a_launch();
  uint64_t loads = counter("kernel.loads"), launches = counter("kernel.launches");
  REQUIRE(CHECK_EQ(pthread_key_create(&key, use_spry_as_the_thread_ends), 0));
  in_threads(1, launch_now_and_at_the_end, &key);
  pthread_key_delete(key);
  CHECK_EQ(counter("kernel.loads"), loads);
  CHECK_EQ(counter("kernel.launches"), launches + 2);
}

static void check_compiling(void) {
  check_a_launch();
  CHECK_EQ(counter("kernel.compiles"), 1);
  REFUSED(
      spry_launch_text(test_stream(), "", "int32 x", "x = undeclared", NULL, ARGS(BUF(filled_on(test_stream(), 0)))),
      SPRY_ERROR_COMPILE, "undeclared");
}

IN_NEW_PROCESS(compiling_with_sigchld_ignored, COLD) {
  signal(SIGCHLD, SIG_IGN);
  check_compiling();
  CHECK(signal(SIGCHLD, SIG_DFL) == SIG_IGN);
}

static void reap_children(int number) {
  while (number == SIGCHLD && waitpid(-1, NULL, WNOHANG) > 0) continue;
}

IN_NEW_PROCESS(compiling_while_the_host_reaps_children_and_a_timer_interrupts, COLD) {
  struct sigaction without_restart = {.sa_handler = reap_children};
  struct itimerval often = {{0, 2000}, {0, 2000}}, never = {{0, 0}, {0, 0}};
  test_stream();
  sigaction(SIGCHLD, &without_restart, NULL);
  sigaction(SIGALRM, &without_restart, NULL);
  setitimer(ITIMER_REAL, &often, NULL);
  check_compiling();
  setitimer(ITIMER_REAL, &never, NULL);
}

IN_NEW_PROCESS(a_cpu_kernel_leaves_no_handler_child_or_output, COLD) {
  struct sigaction before[SIGSYS], after;
  struct stat printed;
  FILE *output = tmpfile();
  int terminal[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
  for (int number = 1; number < SIGSYS; number++) sigaction(number, NULL, &before[number]);
  for (int k = 0; k < 2; k++) dup2(fileno(output), STDOUT_FILENO + k);
  spry_stream cpu = new_stream("cpu");
  spry_buffer x = filled_on(cpu, 1);
  spry_error *good = add(cpu, x, 1, x), *bad = spry_launch_text(cpu, "", "int32 x", "x = ?", NULL, ARGS(BUF(x)));
  for (int k = 0; k < 2; k++) dup2(terminal[k], STDOUT_FILENO + k);
  OK(good);
  REFUSED(bad, SPRY_ERROR_COMPILE, "operation");
  CHECK(fstat(fileno(output), &printed) == 0 && printed.st_size == 0);
  if (!under_sanitizer()) CHECK_EQ(waitpid(-1, NULL, WNOHANG), -1);
  for (int number = 1; number < SIGSYS; number++) {
    if (sigaction(number, NULL, &after) == 0)
      CHECKF(after.sa_handler == before[number].sa_handler, "signal %d", number);
  }
}

static bool keeps_subnormals(void) {
  volatile float least_normal = FLT_MIN, subnormal = least_normal / 4, back = subnormal * 4;
  return back == least_normal;
}

IN_NEW_PROCESS(floating_point_modes_are_unchanged, COLD) {
  spry_stream cpu = new_stream("cpu");
  spry_kernel_options fast = kernel_options(NULL, NULL), flagged = fast;
  fast.flags = SPRY_KERNEL_FAST_MATH;
  flagged.compiler_flags = "-ffast-math -Ofast";
  const spry_kernel_options *options[] = {NULL, &fast, &flagged};
  fesetround(FE_UPWARD);
  for (size_t k = 0; k < COUNT(options); k++) {
    spry_buffer x = filled_on(cpu, 16);
    OK(spry_launch_text(cpu, "", "int32 x", "x = int(sqrtf(x) + 0.25f)", options[k], ARGS(BUF(x))));
    CHECK_HOLDS(cpu, x, 4);
    CHECK_EQ(fegetround(), FE_UPWARD);
    CHECK(keeps_subnormals());
  }
}

static void loading_and_unloading_leaks_no_file(void) {
  int open_files = 0;
  for (int round = 0; round < 20; round++) {
    check_a_launch();
    OK(spry_kernel_cache_clear());
    if (round == 1) open_files = entries_in("/proc/self/fd");
  }
  CHECK_EQ(entries_in("/proc/self/fd"), open_files);
}

TEST_MAIN(BOTH(loading_initialises_nothing), BOTH(a_fork_amid_work_gets_errors_and_the_parent_goes_on),
          BOTH(exit_with_live_handles_and_queued_work), BOTH(free_from_an_exit_handler),
          BOTH(compiling_with_sigchld_ignored), BOTH(compiling_while_the_host_reaps_children_and_a_timer_interrupts),
          BOTH(a_cpu_kernel_leaves_no_handler_child_or_output), BOTH(floating_point_modes_are_unchanged),
          CASE(a_forked_child_may_call_exit), CHILD_CASE(forks_and_exits),
          CASE(new_and_ending_threads_are_served_from_the_caches), CASE(loading_and_unloading_leaks_no_file))
