/* Control of the stand-in for cuFFT, which queues a plain DFT on the stand-in driver.
 *
 * It does whatever cuFFT is allowed to: complex to real destroys its input and gives garbage unless that is Hermitian,
 * a work area is written all over, and each plan holds device memory, so that destroying one waits for the device and
 * is misuse while its work is queued. Real transforms of odd length are mixed in pairs. Planning uses the default
 * stream, and waits for the context if a length has a prime factor above 127.
 * Other misuse, such as two threads in one plan, is printed and aborts. */
#ifndef SPRY_CUFFT_CONTROLS_H
#define SPRY_CUFFT_CONTROLS_H

#include <dlfcn.h>
#include <stdint.h>

enum { CUFFT_ALLOC_FAILED = 2, CUFFT_INTERNAL_ERROR = 5, CUFFT_EXEC_FAILED = 6, CUFFT_INVALID_SIZE = 8 };

typedef struct {
  /* Calls since the last reset. Every cufftExec* counts, and fails, as "cufftExec". */
  uint64_t (*calls)(const char *function);
  void (*reset_counts)(void);
  /* The next call of this function does nothing and returns `status`. */
  void (*fail)(const char *function, int status);
  /* While set, making a plan does not return. */
  void (*stall_planning)(int stalled);
  uint64_t (*live_plans)(void);
} cufft_control;

static inline const cufft_control *stand_in_cufft(void) {
  void *library = dlopen("libcufft.so.12", RTLD_NOW);
  return library ? (const cufft_control *)dlsym(library, "stand_in_cufft_controls") : NULL;
}

#endif
