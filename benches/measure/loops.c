/* Loops that Python times in turn with NumPy's calls: a ctypes call costs more than a small launch. */
#include <spry.h>

struct launch {
  spry_kernel kernel;
  const spry_arg *args;
  size_t arg_count;
};

spry_error *launch_in_turn(spry_stream stream, const struct launch *launches, size_t count, size_t times) {
  for (size_t pass = 0; pass < times; pass++) {
    for (const struct launch *next = launches; next < launches + count; next++) {
      spry_error *error = spry_launch(stream, next->kernel, next->args, next->arg_count);
      if (error) return error;
    }
  }
  return NULL;
}

/* What a C programmer would write, with the widest vectors that the machine has. */
__attribute__((target_clones("avx512f", "fma", "default")))
void polynomial(const float *restrict a, const float *restrict b, float *restrict z, size_t count, size_t times) {
  for (size_t pass = 0; pass < times; pass++) {
    for (size_t i = 0; i < count; i++) z[i] = 2 * a[i] + 3 * b[i] * a[i];
    __asm__ volatile("" ::: "memory"); /* This keeps the compiler from merging the passes. */
  }
}
