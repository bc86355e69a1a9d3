/* Control of the stand-in for the CUDA driver, which runs GPU work on the host.
 *
 * With build/stand-in first in LD_LIBRARY_PATH, spry finds it as the driver and NVRTC. Each stream is a thread,
 * device memory is host memory, and kernels are compiled by the host's C++ compiler; PTX is refused. A kernel that
 * traps or makes a misaligned or unmapped access leaves a sticky fault in its context, as on a card.
 *
 * Misuse, such as a freed handle, the wrong context or freeing memory that queued work refers to, is printed, and
 * makes the process end with a failure unless take_misuses() has collected it.
 *
 *   STAND_IN_DEVICES    how many GPUs there are (2): the first is sm_90 and the others sm_80, with 2 GiB each
 *   STAND_IN_DELAY_US   a pause before each kernel and copy, which brings missing waits to light (0)
 *   STAND_IN_CAPABILITY the first GPU's compute capability (90)
 *   STAND_IN_VERSION    the driver's version (13000)
 *   STAND_IN_IDLE       1 has it take any code and run no kernel, so that a real NVRTC can serve it (0) */
#ifndef SPRY_STAND_IN_H
#define SPRY_STAND_IN_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t contexts, allocations, page_locked_allocations, streams, events, modules, graphs, graph_instances;
} stand_in_objects;

typedef struct {
  /* Calls of a driver function, named without its _v2, since the last reset. NULL counts them all. */
  uint64_t (*calls)(const char *function);
  /* "name=count" for each function called since the last reset. Valid until the next use. */
  const char *(*call_summary)(void);
  /* Calls since the last reset that wait for the device, whether or not it was busy. */
  uint64_t (*host_waits)(void);
  void (*reset_counts)(void);

  /* The nth call from now of this function (NULL: of any) does nothing and returns `status`. 0 cancels. */
  void (*fail)(const char *function, uint64_t nth, int status);
  /* The function that has failed since the last fail(), or NULL. */
  const char *(*failed_function)(void);
  /* From now on, calls in the device's primary context return `status`, and its queued work is dropped. */
  void (*fault)(int device, int status);
  void (*set_capacity)(int device, uint64_t bytes);

  /* The stream made last, which saves exporting one from spry. */
  uintptr_t (*last_stream)(void);
  /* Later work on the stream waits at a gate. A gate gives way after ten seconds, so that a hidden wait is no hang. */
  void (*hold)(uintptr_t stream);
  /* Opens every gate. False if one had given way. */
  bool (*open_gates)(void);
  /* Queues, or captures, a call of `run` on a copy of `data`. Returns a driver status. */
  int (*enqueue)(uintptr_t stream, void (*run)(void *data), const void *data, size_t bytes);

  stand_in_objects (*live_objects)(void);
  uint64_t (*take_misuses)(void);
  /* While set, the system has no memory to page-lock. */
  void (*refuse_page_locking)(bool refuses);
} stand_in_control;

/* NULL if the loader finds another driver, or none. */
static inline const stand_in_control *stand_in(void) {
  void *library = dlopen("libcuda.so", RTLD_NOW);
  return library ? (const stand_in_control *)dlsym(library, "stand_in_controls") : NULL;
}

#endif
