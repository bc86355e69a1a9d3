/* Recording programs on test_stream(). */
#ifndef SPRY_TESTS_RECORDING_H
#define SPRY_TESTS_RECORDING_H

#include "check.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  spry_stream stream;
  spry_buffer temporaries[64];
  size_t temporary_count;
} recording;

recording begin_recording(void);
/* A buffer made on the recorder, which end_recording frees first. */
spry_buffer temporary(recording *recorder, spry_dtype dtype, const int64_t *shape, size_t rank);
/* Has end_recording free this handle first, too: for views of a temporary. */
spry_buffer temporary_handle(recording *recorder, spry_buffer buffer);
spry_arg marked(const recording *recorder, spry_arg value);
spry_program end_recording(recording *recorder);
#define RECORD(recorder, kernel, ...) OK(spry_launch((recorder).stream, kernel, ARGS(__VA_ARGS__)))

const char *description_of(spry_program program);
/* Runs the program once, and returns how many kernels that launched. */
uint64_t run_and_count_launches(spry_program program);

#ifdef __cplusplus
}
#endif
#endif
