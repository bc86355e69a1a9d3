/* New shapes and addresses alone do not keep compiling, and each launch picks a variant that suits it. */
#include "support/elementwise.h"

typedef enum { CONTIGUOUS, ROW, TRANSPOSED } second_operand;

enum { MAX_VARIANTS = 8, LONGEST_SIDE = 4096 };

static int64_t random_side(void) { return random_between(1, 1 << random_between(2, 12)); }

/* Views of one storage are enough to choose a variant, and to compile it. */
static void count_variants(second_operand layout) {
  spry_kernel kernel = new_kernel("T a, T b", "T z", "z = a - b");
  int64_t side = quick() ? 256 : LONGEST_SIDE;
  spry_buffer in = new_buffer(SPRY_FLOAT32, SHAPE(side * side)), out = new_buffer(SPRY_FLOAT32, SHAPE(side * side));
  uint64_t loads = counter("kernel.loads");
  char cuda_variants[4096] = "";
  int cuda_count = 0;
  for (int round = 0; round < (quick() ? 50 : 1000); round++) {
    size_t mark = owned_mark();
    int64_t rows = 1 + (random_side() - 1) % side, columns = 1 + (random_side() - 1) % side;
    const int64_t strides[][2] = {{columns, 1}, {0, 1}, {1, rows}};
    const spry_arg args[] = {BUF(new_view(in, SHAPE(rows, columns), STRIDES(columns, 1), 0)),
                             BUF(new_view(in, SHAPE(rows, columns), strides[layout], 2, 0)),
                             BUF(new_view(out, SHAPE(rows, columns), STRIDES(columns, 1), 0))};
    OK(spry_kernel_warm(test_stream(), kernel, args, COUNT(args), NO_AXES));
    const char *line = formatted("%s\n", variant_line("cuda", kernel, args, COUNT(args), NO_AXES));
    if (!strstr(cuda_variants, line) && cuda_count++ < 20) strcat(cuda_variants, line);
    free_since(mark);
  }
  CHECKF(counter("kernel.loads") - loads <= MAX_VARIANTS, "%d variants", (int)(counter("kernel.loads") - loads));
  CHECKF(cuda_count <= MAX_VARIANTS, "%d variants for CUDA:\n%s", cuda_count, cuda_variants);
}

static void a_thousand_contiguous_shapes(void) { count_variants(CONTIGUOUS); }

static void a_thousand_shapes_with_a_broadcast_row(void) { count_variants(ROW); }

static void a_thousand_shapes_with_a_transposed_input(void) { count_variants(TRANSPOSED); }

static void alignment_is_judged_at_each_launch(void) {
  const int64_t leads[][3] = {{0, 0, 0}, {1, 1, 1}, {0, 1, 0}, {0, 0, 1}, {2, 3, 1}, {4, 8, 12}, {0, 0, 0}};
  for (size_t k = 0; k < COUNT(leads); k++) {
    size_t mark = owned_mark();
    int64_t length = k == 1 && !quick() ? 1000000 : 10000;
    array a = strided_array(SPRY_FLOAT32, &length, 1, STRIDES(1), leads[k][0]);
    array b = strided_array(SPRY_FLOAT32, &length, 1, STRIDES(1), leads[k][1]);
    array z = strided_array(SPRY_FLOAT32, &length, 1, STRIDES(1), leads[k][2]);
    launch_and_check(DIFFERENCE, &a, &b, &z);
    free_since(mark);
  }
}

static void rows_of_odd_pitch(void) {
  for (int64_t extra = 0; extra < 8; extra++) {
    array a = strided_array(SPRY_FLOAT32, SHAPE(37, 256), STRIDES(260 + extra % 2, 1), 0);
    array b = strided_array(SPRY_FLOAT32, SHAPE(37, 256), STRIDES(256 + extra / 2 % 2, 1), 0);
    array z = strided_array(SPRY_FLOAT32, SHAPE(37, 256), STRIDES(264 + extra / 4 * 3, 1), 0);
    launch_and_check(DIFFERENCE, &a, &b, &z);
  }
}

static void every_short_length_at_every_offset(void) {
  for (int64_t length = 1; length <= (quick() ? 20 : 70); length++) {
    for (int64_t lead = 0; lead < 17; lead += quick() ? 5 : 1) {
      size_t mark = owned_mark();
      array a = strided_array(SPRY_UINT8, &length, 1, STRIDES(1), lead);
      array b = strided_array(SPRY_UINT8, &length, 1, STRIDES(1), lead * length % 16);
      array z = strided_array(SPRY_UINT8, &length, 1, STRIDES(1), lead);
      launch_and_check(USES_I, &a, &b, &z);
      free_since(mark);
    }
  }
}

TEST_MAIN(CASE(a_thousand_contiguous_shapes), CASE(a_thousand_shapes_with_a_broadcast_row),
          CASE(a_thousand_shapes_with_a_transposed_input), CASE(alignment_is_judged_at_each_launch),
          CASE(rows_of_odd_pitch), CASE(every_short_length_at_every_offset))
