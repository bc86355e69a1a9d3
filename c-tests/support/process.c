/* Child processes, threads and scratch files. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "harness.h"

#include <ftw.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *program;
static char scratch_folder[1024];

void remember_program(const char *path) { program = path; }

static bool is_changed(const char *variable, const char *const *changes) {
  size_t length = strcspn(variable, "=");
  for (; *changes; changes++) {
    if (strcspn(*changes, "=") == length && strncmp(*changes, variable, length) == 0) return true;
  }
  return false;
}

static char **changed_environment(const char *const *changes) {
  size_t room = 1, count = 0;
  for (char **variable = environ; *variable; variable++) room++;
  for (const char *const *change = changes; *change; change++) room++;
  char **result = scratch(room * sizeof *result);
  for (char **variable = environ; *variable; variable++) {
    if (!is_changed(*variable, changes)) result[count++] = *variable;
  }
  for (; *changes; changes++) {
    if (strchr(*changes, '=')) result[count++] = (char *)*changes;
  }
  return result;
}

bool run_child(const char *name, const char *const *environment) {
  const char *const no_changes[] = {NULL};
  char *emulator = getenv("SPRY_TEST_EMULATOR");
  char *const words[] = {emulator, (char *)program, (char *)CHILD_OPTION, (char *)name, NULL};
  char *const *arguments = emulator ? words : words + 1;
  pid_t child;
  int status = -1;
  char **variables = changed_environment(environment ? environment : no_changes);
  int refusal = posix_spawnp(&child, arguments[0], NULL, NULL, arguments, variables);
  if (!CHECKF(refusal == 0, "cannot start %s: %s", program, strerror(refusal))) return false;
  waitpid(child, &status, 0);
  return CHECKF(status == 0, "the child process %s ended with status 0x%x", name, (unsigned)status);
}

typedef struct {
  pthread_t id;
  int index;
  pthread_barrier_t *start;
  void (*work)(int thread, void *shared);
  void *shared;
} worker;

static void *run_worker(void *argument) {
  const worker *self = argument;
  pthread_barrier_wait(self->start);
  self->work(self->index, self->shared);
  return NULL;
}

void in_threads(int count, void (*work)(int thread, void *shared), void *shared) {
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, (unsigned)count);
  worker *workers = scratch((size_t)count * sizeof *workers);
  for (int k = 0; k < count; k++) {
    workers[k] = (worker){.index = k, .start = &start, .work = work, .shared = shared};
    if (!CHECK_EQ(pthread_create(&workers[k].id, NULL, run_worker, &workers[k]), 0)) exit(EXIT_FAILURE);
  }
  for (int k = 0; k < count; k++) pthread_join(workers[k].id, NULL);
  pthread_barrier_destroy(&start);
}

char *file_contents(const char *path, size_t *bytes) {
  struct stat status;
  FILE *file = fopen(path, "rb");
  size_t size = CHECKF(file, "cannot read %s", path) && fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
  char *data = scratch(size + 1);
  if (file) {
    CHECK_EQ(fread(data, 1, size, file), size);
    fclose(file);
  }
  if (bytes) *bytes = size;
  return data;
}

void put_file(const char *path, const void *data, size_t bytes) {
  FILE *file = fopen(path, "wb");
  REQUIRE(CHECKF(file, "cannot write %s", path));
  CHECK_EQ(fwrite(data, 1, bytes, file), bytes);
  CHECK_EQ(fclose(file), 0);
}

const char *scratch_path(const char *name) {
  if (!*scratch_folder) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch_folder, sizeof scratch_folder, "%s/spry-test-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!CHECK(mkdtemp(scratch_folder) != NULL)) exit(EXIT_FAILURE);
  }
  return formatted("%s/%s", scratch_folder, name);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
  (void)status, (void)kind, (void)position;
  remove(path);
  return 0;
}

void remove_scratch_folder(void) {
  if (*scratch_folder) nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
