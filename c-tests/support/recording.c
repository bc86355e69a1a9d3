#include "recording.h"

recording begin_recording(void) {
  recording recorder = {.temporary_count = 0};
  OK(spry_program_begin(test_stream(), &recorder.stream));
  own_stream(recorder.stream);
  return recorder;
}

spry_buffer temporary_handle(recording *recorder, spry_buffer buffer) {
  if (CHECK(recorder->temporary_count < COUNT(recorder->temporaries))) {
    recorder->temporaries[recorder->temporary_count++] = buffer;
  }
  return buffer;
}

spry_buffer temporary(recording *recorder, spry_dtype dtype, const int64_t *shape, size_t rank) {
  spry_buffer buffer = {0};
  OK(spry_buffer_create(recorder->stream, dtype, shape, rank, &buffer));
  return temporary_handle(recorder, own_buffer(buffer));
}

spry_arg marked(const recording *recorder, spry_arg value) {
  spry_arg mark = spry_arg_none();
  OK(spry_program_mark(recorder->stream, value, &mark));
  return mark;
}

spry_program end_recording(recording *recorder) {
  while (recorder->temporary_count) OK(spry_buffer_free(recorder->temporaries[--recorder->temporary_count]));
  spry_program program = {0};
  OK(spry_program_end(recorder->stream, &program));
  return own_program(program);
}

const char *description_of(spry_program program) {
  char *text = NULL;
  OK(spry_program_describe(program, &text));
  return own_text(text);
}

uint64_t run_and_count_launches(spry_program program) {
  uint64_t before = counter("kernel.launches");
  OK(spry_program_run(test_stream(), program));
  return counter("kernel.launches") - before;
}
