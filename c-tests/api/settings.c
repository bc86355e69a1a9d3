/* Counters, settings, the report, the log, the version and the list of devices. */
#include <stdlib.h>

#include "support/check.h"

static const char *setting(const char *name) {
  char *text = NULL;
  OK(spry_setting(name, &text));
  return own_text(text);
}

static bool is_listed(const char *(*name_at)(size_t), const char *name) {
  size_t times = 0;
  for (size_t k = 0; name_at(k); k++) times += strcmp(name_at(k), name) == 0;
  return CHECKF(times == 1, "%s is listed %zu times", name, times);
}

static void the_version_matches_the_header(void) {
  CHECK_EQ(spry_version(), SPRY_VERSION);
  CHECK_EQ(SPRY_VERSION, SPRY_VERSION_MAJOR * 10000 + SPRY_VERSION_MINOR * 100 + SPRY_VERSION_PATCH);
}

static void counters_are_listed(void) {
  const char *names[] = {"kernel.compiles",     "kernel.loads",          "kernel.launches",
                         "kernel.cached",       "kernel.disk_hits",      "kernel.bundle_hits",
                         "kernel.replays",      "fft.plans_created",     "fft.plans_cached",
                         "fft.cache_hits",      "fft.cache_misses",      "fft.cache_evictions",
                         "memory.bytes_in_use", "memory.bytes_reserved", "memory.backend_allocations",
                         "memory.bytes_peak",   "cpu.parallel_runs",     "device.context_switches",
                         "stream.waits",        "handles.live"};
  for (size_t k = 0; k < COUNT(names); k++) is_listed(spry_stat_name, names[k]);
  for (size_t k = 0; spry_stat_name(k); k++) counter(spry_stat_name(k));
  CHECK(spry_stat_name(SIZE_MAX) == NULL);

  uint64_t value = 1;
  REFUSED(spry_stat("kernel.compile", &value), SPRY_ERROR_ARGUMENT, "kernel.compile");
  CHECK_EQ(value, 0);
  REFUSED(spry_stat("memory.bytes_in_use@tpu", &value), SPRY_ERROR_ARGUMENT, "tpu");
}

static void counters_follow_the_work(void) {
  const char *on_device = formatted("memory.bytes_in_use@%s", test_device());
  uint64_t in_use = counter("memory.bytes_in_use"), in_use_on_device = counter(on_device);
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(1024), scratch(4096));
  CHECK_EQ(counter(on_device) - in_use_on_device, 4096);
  CHECK(counter("memory.bytes_in_use") - in_use >= 4096);
  CHECK(counter("memory.bytes_reserved") >= counter("memory.bytes_in_use"));

  spry_kernel twice = new_kernel("T x", "T y", "y = x + x");
  uint64_t launches = counter("kernel.launches");
  for (int k = 0; k < 100; k++) OK(spry_launch(test_stream(), twice, ARGS(BUF(x), BUF(x))));
  CHECK_EQ(counter("kernel.launches") - launches, 100);
  OK(spry_stream_sync(test_stream()));
  OK(spry_buffer_free(x));
  CHECK_EQ(counter(on_device), in_use_on_device);
}

static void settings_are_listed_and_read_back(void) {
  const char *names[] = {"cache.dir",
                         "cache.disk_bytes",
                         "fft.cache_plans",
                         "fft.cache_bytes",
                         "memory.limit_bytes",
                         "cpu.threads",
                         "cpu.compiler",
                         "cpu.flags",
                         "cuda.flags",
                         "kernel.checked",
                         "launch.replay",
                         "launch.overlap",
                         "program.fuse",
                         "program.fft_callbacks",
                         "log"};
  for (size_t k = 0; k < COUNT(names); k++) is_listed(spry_setting_name, names[k]);
  CHECK(spry_setting_name(SIZE_MAX) == NULL);
  for (size_t k = 0; spry_setting_name(k); k++) {
    const char *name = spry_setting_name(k), *before = setting(name);
    OK(spry_configure(name, before));
    CHECKF(strcmp(setting(name), before) == 0, "%s changed from \"%s\"", name, before);
  }
}

typedef const char *spelling;

static void mean_the_same(const char *name, const spelling *spellings, size_t count) {
  set_setting(name, spellings[0]);
  const char *first = setting(name);
  for (size_t k = 1; k < count; k++) {
    OK(spry_configure(name, NULL));
    OK(spry_configure(name, spellings[k]));
    CHECKF(strcmp(setting(name), first) == 0, "\"%s\" reads back as \"%s\"", spellings[k], setting(name));
  }
}

static void values_as_people_type_them(void) {
  mean_the_same("fft.cache_bytes", LIST(spelling, "3221225472", "3GiB", "3 GiB", " 3gib\n", "3072MiB", "3145728KiB"));
  mean_the_same("program.fuse", LIST(spelling, "off", "OFF", "0", "false", " False\r\n"));
  mean_the_same("kernel.checked", LIST(spelling, "on", "On", "1", "true"));
}

static void bad_settings_change_nothing(void) {
  const char *bad[][2] = {
      {"cpu.threads", "many"},
      {"cpu.threads", "-1"},
      {"fft.cache_plans", "1.5"},
      {"memory.limit_bytes", "12 parsecs"},
      {"launch.replay", "maybe"},
      {"memory.limit_bytes", "99999999999999GiB"},
      {"program.fft_callbacks", "yes please"},
      {"cpu.flags", "'-DUNCLOSED"},
  };
  for (size_t k = 0; k < COUNT(bad); k++) {
    const char *before = setting(bad[k][0]);
    REFUSED(spry_configure(bad[k][0], bad[k][1]), SPRY_ERROR_ARGUMENT, formatted("%s %s", bad[k][0], bad[k][1]));
    CHECK(strcmp(setting(bad[k][0]), before) == 0);
    OK(spry_configure(bad[k][0], before));
  }
  char *text = (char *)"unset";
  REFUSED(spry_configure("cpu.thread", "1"), SPRY_ERROR_ARGUMENT, "cpu.thread");
  REFUSED(spry_setting("cpu.thread", &text), SPRY_ERROR_ARGUMENT, "cpu.thread");
  CHECK(text == NULL);
}

static void null_restores_the_default(void) {
  const char *before = setting("fft.cache_plans");
  OK(spry_configure("fft.cache_plans", "12345"));
  CHECK(strcmp(setting("fft.cache_plans"), "12345") == 0);
  OK(spry_configure("fft.cache_plans", NULL));
  CHECK(strcmp(setting("fft.cache_plans"), before) == 0);
}

static void sees_the_environment(void) {
  CHECK(strcmp(setting("fft.cache_plans"), "7") == 0);
  CHECK(strcmp(setting("cache.dir"), getenv("SPRY_CACHE_DIR")) == 0);
  CHECK(strcmp(test_device(), "cpu") == 0);
  setenv("SPRY_FFT_CACHE_PLANS", "8", 1);
  CHECK(strcmp(setting("fft.cache_plans"), "7") == 0);
  OK(spry_configure("fft.cache_plans", "9"));
  CHECK(strcmp(setting("fft.cache_plans"), "9") == 0);
}

static void the_environment_is_read_once(void) {
  const char *folder = formatted("SPRY_CACHE_DIR=%s", scratch_path("a folder; $HOME"));
  RUN_CHILD(sees_the_environment, "SPRY_FFT_CACHE_PLANS=7", "SPRY_DEVICE=cpu", folder);
}

static void is_told_of_a_bad_variable(void) {
  spry_stream stream = {0};
  REFUSED(spry_stream_create(NULL, &stream), SPRY_ERROR_ARGUMENT, getenv("EXPECTED_WORDS"));
  own_stream(stream);
}

static void a_bad_variable_is_named(void) {
  RUN_CHILD(is_told_of_a_bad_variable, "SPRY_DEVICE=abacus", "EXPECTED_WORDS=SPRY_DEVICE abacus");
  RUN_CHILD(is_told_of_a_bad_variable, "SPRY_CPU_THREADS=many", "EXPECTED_WORDS=SPRY_CPU_THREADS many");
}

static void devices_are_listed_with_the_cpu_last(void) {
  size_t count = 0;
  OK(spry_device_count(&count));
  CHECK(count >= (on_gpu() ? 2u : 1u));
  for (size_t k = 0; k < count; k++) {
    spry_device_info info = {.struct_size = sizeof info};
    OK(spry_device_describe(k, &info));
    CHECK(strcmp(info.id, k + 1 == count ? "cpu" : formatted("cuda:%zu", k)) == 0);
    CHECK(*info.name && info.memory_bytes > 0);
  }
  spry_stream stream = {0};
  if (count == 1) REFUSED(spry_stream_create("cuda", &stream), SPRY_ERROR_UNAVAILABLE, "libcuda|device|gpu");
}

static void the_report_names_devices_libraries_and_caches(void) {
  char *text = NULL;
  set_setting("cache.dir", scratch_path("reported"));
  OK(spry_report(&text));
  const char *report = own_text(text);
  const char *expected[] = {test_device(), "cpu", "NVRTC", "cuFFT", "compiler", scratch_path("reported")};
  for (size_t k = 0; k < COUNT(expected); k++) CHECK_CONTAINS(report, expected[k]);
}

static void the_log_tells_of_compiles_loads_plans_and_waits(void) {
  const char *path = scratch_path("spry log.txt");
  set_setting("cache.disk_bytes", "0");
  set_setting("log", path);
  spry_buffer x = upload(SPRY_COMPLEX64, SHAPE(37), scratch(37 * 8));
  spry_kernel kernel = new_kernel_with("", "T y", "y = 1", kernel_options("logged_kernel", NULL));
  OK(spry_launch(test_stream(), kernel, ARGS(BUF(x))));
  OK(spry_fft(test_stream(), x, x, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  OK(spry_stream_sync(test_stream()));
  OK(spry_configure("log", "off"));

  const char *log = file_contents(path, NULL), *expected[] = {"compil", "load", "plan", "logged_kernel"};
  for (size_t k = 0; k < COUNT(expected); k++) CHECK_CONTAINS(log, expected[k]);
  if (on_gpu()) CHECK_CONTAINS(log, "wait");

  OK(spry_fft_cache_clear());
  OK(spry_fft(test_stream(), x, x, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  CHECK(strcmp(file_contents(path, NULL), log) == 0);
  REFUSED(spry_configure("log", scratch_path("absent/log.txt")), SPRY_ERROR_ARGUMENT, "absent/log.txt");
}

TEST_MAIN(CASE(the_version_matches_the_header), CASE(counters_are_listed), CASE(counters_follow_the_work),
          CASE(settings_are_listed_and_read_back), CASE(values_as_people_type_them), CASE(bad_settings_change_nothing),
          CASE(null_restores_the_default), CHILD_CASE(sees_the_environment), CASE(the_environment_is_read_once),
          CHILD_CASE(is_told_of_a_bad_variable), CASE(a_bad_variable_is_named),
          CASE(devices_are_listed_with_the_cpu_last), CASE(the_report_names_devices_libraries_and_caches),
          CASE(the_log_tells_of_compiles_loads_plans_and_waits))
