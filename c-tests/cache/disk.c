/* The disk cache: what it is keyed on, and that no state of its files or folder is a reason to fail. */
#define _GNU_SOURCE
#include "stand-in/fixtures.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

enum { NOBODY = 65534 };

static const char *folder;

static void use_new_folder(void) {
  static int made;
  folder = scratch_path(formatted("cache %d", made++));
  set_setting("cache.dir", folder);
}

/* Runs a kernel as if this process had never seen it, and says how many compiles that took. */
static uint64_t compiles_to_run(int value) {
  OK(spry_kernel_cache_clear());
  uint64_t before = counter("kernel.compiles");
  spry_buffer x = filled_on(test_stream(), 0);
  OK(spry_launch_text(test_stream(), "", "int32 x", formatted("x = %d", value), NULL, ARGS(BUF(x))));
  CHECK_HOLDS(test_stream(), x, value);
  return counter("kernel.compiles") - before;
}

typedef struct {
  size_t count;
  int64_t bytes;
  const char *first;
} listing;

/* Hidden files count too. */
static listing cached_files(void) {
  listing files = {0, 0, ""};
  glob_t found = {0};
  glob(formatted("%s/*", folder), GLOB_PERIOD, NULL, &found);
  for (size_t k = 0; k < found.gl_pathc; k++) {
    struct stat facts;
    if (lstat(found.gl_pathv[k], &facts) != 0 || !S_ISREG(facts.st_mode)) continue;
    if (files.count++ == 0) files.first = formatted("%s", found.gl_pathv[k]);
    files.bytes += facts.st_size;
  }
  globfree(&found);
  return files;
}

static const char *one_cached_file(void) {
  use_new_folder();
  CHECK_EQ(compiles_to_run(1), 1);
  CHECK_EQ(cached_files().count, 1);
  return cached_files().first;
}

static void check_is_replaced(void) {
  CHECK_EQ(compiles_to_run(1), 1);
  CHECK_EQ(compiles_to_run(1), 0);
}

static void compiles_once(void) { CHECK_EQ(compiles_to_run(1), 1); }
static void compiles_at_most_once(void) { CHECK(compiles_to_run(1) <= 1); }

static void compiles_nothing(void) {
  CHECK_EQ(compiles_to_run(1), 0);
  CHECK_EQ(counter("kernel.disk_hits"), 1);
}

static void a_second_process_compiles_nothing(void) {
  one_cached_file();
  RUN_CHILD(compiles_nothing, formatted("SPRY_CACHE_DIR=%s", folder));
}

static void start_one_process(int thread, void *environment) {
  context("process %d", thread);
  RUN_CHILD(compiles_at_most_once, environment);
}

static void eight_processes_start_cold(void) {
  use_new_folder();
  in_threads(quick() ? 3 : 8, start_one_process, (void *)formatted("SPRY_CACHE_DIR=%s", folder));
  CHECK_EQ(cached_files().count, 1);
  CHECK_EQ(compiles_to_run(1), 0);
}

static void a_file_cut_short_is_replaced(void) {
  const char *path = one_cached_file();
  const int64_t lengths[] = {0, 20, cached_files().bytes - 1};
  for (size_t k = 0; k < COUNT(lengths); k++) {
    CHECK_EQ(truncate(path, lengths[k]), 0);
    check_is_replaced();
  }
}

static void a_file_with_a_changed_byte_is_replaced(void) {
  const char *path = one_cached_file();
  const int64_t places[] = {0, 8, cached_files().bytes / 2};
  for (size_t k = 0, bytes; k < COUNT(places); k++) {
    char *contents = file_contents(path, &bytes);
    contents[places[k]] ^= 0x10;
    put_file(path, contents, bytes);
    check_is_replaced();
  }
}

static void another_kernels_file_is_not_mistaken_for_it(void) {
  use_new_folder();
  compiles_to_run(2);
  const char *other = cached_files().first;
  CHECK_EQ(rename(other, one_cached_file()), 0);
  check_is_replaced();
}

static void a_pipe_or_folder_in_a_files_place_is_no_obstacle(void) {
  const char *path = one_cached_file();
  CHECK(unlink(path) == 0 && mkfifo(path, 0600) == 0);
  check_is_replaced();
  CHECK(unlink(path) == 0 && mkdir(path, 0700) == 0);
  CHECK_EQ(compiles_to_run(1), 1);
  CHECK_EQ(cached_files().count, 0);
}

/* driver_failures has the driver refuse a file. */
static void a_sound_file_that_the_loader_refuses_is_replaced(void) {
  if (on_gpu()) SKIP("uses the CPU's compiler");
  const char *compiler = scratch_path("compiler"), *broken = scratch_path("compiler.broken");
  const char script[] =
      "#!/bin/sh\n"
      "[ -e \"$0.broken\" ] || exec c++ \"$@\"\n"
      "for product; do :; done\n"
      "echo 'no shared object' > \"$product\"\n";
  put_file(compiler, script, strlen(script));
  chmod(compiler, 0700);
  put_file(broken, "", 0);
  use_new_folder();
  set_setting("cpu.compiler", compiler);
  spry_error *refusal =
      spry_launch_text(test_stream(), "", "int32 x", "x = 1", NULL, ARGS(BUF(filled_on(test_stream(), 0))));
  CHECK(refusal != NULL);
  spry_error_free(refusal);
  CHECK_EQ(cached_files().count, 1);
  unlink(broken);
  check_is_replaced();
}

static void the_folder_and_its_files_are_private(void) {
  mode_t earlier_mask = umask(0);
  const char *paths[] = {one_cached_file(), NULL};
  paths[1] = folder;
  umask(earlier_mask);
  for (size_t k = 0; k < COUNT(paths); k++) {
    struct stat facts;
    CHECK(stat(paths[k], &facts) == 0 && (facts.st_mode & 077) == 0);
  }
}

static void code_that_another_user_could_write_is_not_loaded(void) {
  const char *path = one_cached_file();
  const mode_t open_modes[] = {0770, 01777};
  for (size_t k = 0; k < COUNT(open_modes); k++) {
    chmod(folder, open_modes[k]);
    CHECK_EQ(compiles_to_run(1), 1);
  }
  chmod(folder, 0755);
  CHECK_EQ(compiles_to_run(1), 0);
  chmod(path, 0666);
  check_is_replaced();
}

static void another_users_code_is_not_loaded(void) {
  if (chown(one_cached_file(), NOBODY, NOBODY) != 0) SKIP("only root can give a file away");
  check_is_replaced();
  CHECK_EQ(chown(folder, NOBODY, NOBODY), 0);
  CHECK_EQ(compiles_to_run(1), 1);
}

/* Root obeys a file's mode only without this capability. */
static void obey_file_modes(void) {
  struct __user_cap_header_struct self = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct held[2] = {0};
  CHECK_EQ(syscall(SYS_capget, &self, held), 0);
  held[0].effective &= ~(1u << CAP_DAC_OVERRIDE);
  CHECK_EQ(syscall(SYS_capset, &self, held), 0);
}

static void use_a_read_only_folder(int thread, void *unused) {
  (void)thread, (void)unused;
  obey_file_modes();
  CHECK_EQ(compiles_to_run(1), 0);
  CHECK_EQ(compiles_to_run(2), 1);
}

static void a_read_only_folder_is_read(void) {
  one_cached_file();
  chmod(folder, 0500);
  in_threads(1, use_a_read_only_folder, NULL);
  CHECK_EQ(cached_files().count, 1);
  chmod(folder, 0700);
}

static struct {
  const char *folder_name;
  int refusals;
} full_disk;

/* Takes the place of the C library's, for spry too: files in the full folder stop after 100 bytes. */
ssize_t write(int file, const void *data, size_t bytes) {
  char link[32], path[1024] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (full_disk.folder_name && readlink(link, path, sizeof path - 1) > 0 && strstr(path, full_disk.folder_name)) {
    if (lseek(file, 0, SEEK_CUR) > 0) return full_disk.refusals++, errno = ENOSPC, -1;
    bytes = bytes < 100 ? bytes : 100;
  }
  return syscall(SYS_write, file, data, bytes);
}

static void a_full_disk_leaves_no_partial_file(void) {
  use_new_folder();
  full_disk.folder_name = strrchr(folder, '/');
  CHECK_EQ(compiles_to_run(1), 1);
  full_disk.folder_name = NULL;
  CHECK(full_disk.refusals > 0);
  CHECK_EQ(cached_files().count, 0);
  check_is_replaced();
}

static void a_folder_that_is_missing_or_cannot_be_made_is_no_obstacle(void) {
  const char *path = one_cached_file();
  CHECK(unlink(path) == 0 && rmdir(folder) == 0);
  check_is_replaced();
  set_setting("cache.dir", formatted("%s/below a file", path));
  CHECK_EQ(compiles_to_run(1), 1);
}

static void the_folder_is_in_the_home_folder_if_there_is_one(void) {
  RUN_CHILD(compiles_once, "SPRY_CACHE_DIR", "XDG_CACHE_HOME", "HOME");
  RUN_CHILD(compiles_once, "SPRY_CACHE_DIR", "XDG_CACHE_HOME", formatted("HOME=%s", scratch_path("home")));
  folder = scratch_path("home/.cache/spry");
  CHECK_EQ(cached_files().count, 1);
}

static void age(const char *path, time_t seconds) {
  struct timespec then[] = {{time(NULL) - seconds, 0}, {time(NULL) - seconds, 0}};
  CHECK_EQ(utimensat(AT_FDCWD, path, then, 0), 0);
}

static void the_least_recently_used_file_is_evicted(void) {
  const char *first = one_cached_file(), *foreign = formatted("%s/notes.txt", folder);
  int64_t limit = cached_files().bytes * 5 / 2;
  set_setting("cache.disk_bytes", formatted("%lld", (long long)limit));
  put_file(foreign, "", 0);
  age(foreign, 9000);
  age(first, 9000);
  CHECK_EQ(compiles_to_run(2), 1);
  /* Some file systems keep times coarsely. */
  usleep(20000);
  CHECK_EQ(compiles_to_run(1), 0);
  CHECK_EQ(compiles_to_run(3), 1);
  CHECK(cached_files().bytes <= limit);
  CHECK_EQ(compiles_to_run(1), 0);
  CHECK_EQ(compiles_to_run(2), 1);
  CHECK_EQ(access(foreign, F_OK), 0);
}

static int scans;

/* Takes the place of the C library's, for spry too. */
DIR *opendir(const char *path) {
  if (folder && strcmp(path, folder) == 0) __atomic_fetch_add(&scans, 1, __ATOMIC_SEQ_CST);
  return ((DIR * (*)(const char *)) dlsym(RTLD_NEXT, "opendir"))(path);
}

/* Fills a new folder with old entries, and gives the size of a real one. */
static int64_t fill_large_folder(int entries, size_t entry_bytes) {
  one_cached_file();
  int64_t real_bytes = cached_files().bytes;
  const void *contents = scratch(entry_bytes);
  for (int k = 0; k < entries; k++) {
    const char *path = formatted("%s/%064d.spry", folder, k);
    put_file(path, contents, entry_bytes);
    age(path, 9000);
  }
  return real_bytes;
}

static void a_large_folder_is_not_scanned_for_each_compile(void) {
  fill_large_folder(200, 100);
  CHECK_EQ(compiles_to_run(2), 1);
  int before = scans;
  CHECK(before > 0);
  for (int value = 3; value < 6; value++) CHECK_EQ(compiles_to_run(value), 1);
  CHECK_EQ(scans, before);
}

static void compiles_its_own(void) { CHECK_EQ(compiles_to_run(atoi(getenv("VALUE"))), 1); }

static void compile_in_one_process(int thread, void *limit) {
  RUN_CHILD(compiles_its_own, formatted("SPRY_CACHE_DIR=%s", folder), limit, formatted("VALUE=%d", 10 + thread));
}

/* No process writes enough to pass the bound by itself. */
static void processes_keep_a_large_folder_within_its_bound_together(void) {
  int64_t real_bytes = fill_large_folder(100, 1000);
  CHECK_EQ(compiles_to_run(2), 1);
  int64_t limit = cached_files().bytes + real_bytes * 3 / 2;
  in_threads(4, compile_in_one_process, (void *)formatted("SPRY_CACHE_DISK_BYTES=%lld", (long long)limit));
  CHECK(cached_files().bytes <= limit);
  CHECK_EQ(compiles_to_run(10), 0);
}

static void a_size_of_zero_turns_it_off(void) {
  one_cached_file();
  set_setting("cache.disk_bytes", "0");
  CHECK_EQ(compiles_to_run(1), 1);
  CHECK_EQ(compiles_to_run(2), 1);
  CHECK_EQ(cached_files().count, 1);
}

TEST_MAIN(CASE(a_second_process_compiles_nothing), CASE(eight_processes_start_cold), CASE(a_file_cut_short_is_replaced),
          CASE(a_file_with_a_changed_byte_is_replaced), CASE(another_kernels_file_is_not_mistaken_for_it),
          CASE(a_pipe_or_folder_in_a_files_place_is_no_obstacle),
          CASE(a_sound_file_that_the_loader_refuses_is_replaced), CASE(the_folder_and_its_files_are_private),
          CASE(code_that_another_user_could_write_is_not_loaded), CASE(another_users_code_is_not_loaded),
          CASE(a_read_only_folder_is_read), CASE(a_full_disk_leaves_no_partial_file),
          CASE(a_folder_that_is_missing_or_cannot_be_made_is_no_obstacle),
          CASE(the_folder_is_in_the_home_folder_if_there_is_one), CASE(the_least_recently_used_file_is_evicted),
          CASE(a_size_of_zero_turns_it_off), CHILD_CASE(compiles_once), CHILD_CASE(compiles_at_most_once),
          CASE(a_large_folder_is_not_scanned_for_each_compile),
          CASE(processes_keep_a_large_folder_within_its_bound_together), CHILD_CASE(compiles_its_own),
          CHILD_CASE(compiles_nothing))
