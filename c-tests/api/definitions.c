/* Mistakes in a kernel's text: bad signatures at once, and compile errors at the caller's own line. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "support/check.h"

static void bad_signatures(void) {
  const struct {
    const char *inputs, *outputs, *words;
  } signatures[] = {
      {"float x", "T y", "float32"},     {"T x", "int y", "int32"},     {"float33 x", "T y", "float33"},
      {"lonely", "T y", "lonely"},       {"T x extra", "T y", "extra"}, {"T x,, T z", "T y", "inputs|parameter"},
      {"T twin, T twin", "T y", "twin"}, {"T twin", "T twin", "twin"},  {"int64 i", "T y", "reserved|index"},
      {"T 9lives", "T y", "9lives"},     {"T x[3]", "T y", "x[3]"},     {"T x", "T \xff", "outputs"},
  };
  for (size_t k = 0; k < COUNT(signatures); k++) {
    const char *inputs = signatures[k].inputs, *outputs = signatures[k].outputs;
    context("\"%s\" -> \"%s\"", inputs, outputs);
    spry_kernel out = {1}, reduction = {1};
    REFUSED(spry_kernel_create(inputs, outputs, "", NULL, &out), SPRY_ERROR_ARGUMENT, signatures[k].words);
    REFUSED(spry_reduction_create(inputs, outputs, "x", "a + b", "y = a", "0", NULL, &reduction), SPRY_ERROR_ARGUMENT,
            signatures[k].words);
    CHECK(out.id == 0 && reduction.id == 0);
  }
}

static void text_as_people_type_it(void) {
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(2), (float[]){1, 2});
  spry_kernel kernel = new_kernel_with(" \r\n\tT  x ,\r\n float32\tk\r\n", "\nT y ", "y = x * k\r\n  + ONE // why\r\n",
                                       kernel_options("spaced", "#define ONE \\\r\n 1\r\n// no line end"));
  OK(spry_launch(test_stream(), kernel, ARGS(BUF(x), spry_arg_f32(3), BUF(x))));
  CHECK_VALUES(x, float, 4, 7);
}

/* Compilers write a place as part:3 or part(3). */
static const char *place(const char *part, int line) {
  return formatted("%s:%d|%s(%d) mistake", part, line, part, line);
}

static void elementwise_compile_errors_cite_the_line(void) {
  const char *parts[] = {"operation", "preamble", "loop_prep", "after_loop"};
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(2), (float[]){1, 2});
  for (size_t k = 0; k < COUNT(parts); k++) {
    const char *texts[] = {"\n\ny = x + x", "\n\n\n\n", "\n", "\n"};
    texts[k] = "// one\n\nint three = mistake;\n";
    spry_kernel_options options = kernel_options("faulty", texts[1]);
    options.loop_prep = texts[2];
    options.after_loop = texts[3];
    spry_kernel kernel = new_kernel_with("T x", "T y", texts[0], options);
    REFUSED(spry_launch(test_stream(), kernel, ARGS(BUF(x), BUF(x))), SPRY_ERROR_COMPILE, place(parts[k], 3));
  }
  CHECK_VALUES(x, float, 1, 2);
}

static void reduction_compile_errors_cite_the_line(void) {
  const char *parts[] = {"map", "reduce", "post_map", "identity"};
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(2), (float[]){1, 2}), y = new_buffer(SPRY_FLOAT32, RANK_0);
  for (size_t k = 0; k < COUNT(parts); k++) {
    const char *texts[] = {"x", "a + b", "y = a", "0"};
    texts[k] = formatted("%s +\nmistake", texts[k]);
    spry_kernel kernel = new_reduction("T x", "T y", texts[0], texts[1], texts[2], texts[3]);
    REFUSED(spry_reduce(test_stream(), kernel, ARGS(BUF(x), BUF(y)), ALL_AXES), SPRY_ERROR_COMPILE, place(parts[k], 2));
  }
}

static void a_failed_variant_spoils_no_other(void) {
  spry_kernel low_bit = new_kernel_with("T x", "T y", "y = x & 1", kernel_options("low_bit", NULL));
  spry_buffer real = upload(SPRY_FLOAT32, SHAPE(2), (float[]){1, 2});
  spry_buffer whole = upload(SPRY_INT32, SHAPE(2), (int32_t[]){5, 6});
  REFUSED(spry_launch(test_stream(), low_bit, ARGS(BUF(real), BUF(real))), SPRY_ERROR_COMPILE, "low_bit operation");
  OK(spry_launch(test_stream(), low_bit, ARGS(BUF(whole), BUF(whole))));
  CHECK_VALUES(whole, int32_t, 1, 0);
  REFUSED(spry_kernel_warm(test_stream(), low_bit, ARGS(BUF(real), BUF(real)), NO_AXES), SPRY_ERROR_COMPILE,
          "operation");
}

static void inputs_are_const(void) {
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(2), (float[]){1, 2}), y = new_buffer(SPRY_FLOAT32, SHAPE(2));
  spry_kernel writes_raw_input = new_kernel("raw T x", "T y", "x[i] = 0");
  REFUSED(spry_launch(test_stream(), writes_raw_input, ARGS(BUF(x), BUF(y))), SPRY_ERROR_COMPILE, "operation");
}

static void warnings_and_errors(void) {
  const char *path = scratch_path("output");
  int file = open(path, O_WRONLY | O_CREAT, 0600), real_out = dup(STDOUT_FILENO), real_error = dup(STDERR_FILENO);
  dup2(file, STDOUT_FILENO), dup2(file, STDERR_FILENO);

  spry_stream stream = {0};
  spry_error_free(spry_stream_create("cuda", &stream));
  own_stream(stream);
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(2), (float[]){1, 2});
  OK(spry_launch(test_stream(), new_kernel("T x", "T y", "\n#warning noisy\ny = x"), ARGS(BUF(x), BUF(x))));
  REFUSED(spry_launch(test_stream(), new_kernel("T x", "T y", "y = ("), ARGS(BUF(x), BUF(x))), SPRY_ERROR_COMPILE, "");
  char *report = NULL;
  OK(spry_report(&report));
  own_text(report);

  fflush(stdout);
  dup2(real_out, STDOUT_FILENO), dup2(real_error, STDERR_FILENO);
  const char *printed = file_contents(path, NULL);
  CHECKF(!*printed, "printed: %s", printed);
}

static void the_library_prints_nothing(void) { RUN_CHILD(warnings_and_errors, "SPRY_LOG", "SPRY_CACHE_DISK_BYTES=0"); }

TEST_MAIN(CASE(bad_signatures), CASE(text_as_people_type_it), CASE(elementwise_compile_errors_cite_the_line),
          CASE(reduction_compile_errors_cite_the_line), CASE(a_failed_variant_spoils_no_other), CASE(inputs_are_const),
          CHILD_CASE(warnings_and_errors), CASE(the_library_prints_nothing))
