/* What spry guesses of a text may cost speed, and never changes a result: however the text hides what it does. */
#include "support/array.h"
#include "support/recording.h"
#include "support/samples.h"

static void check_counts(const char *operation, spry_kernel_options options) {
  spry_buffer y = one_to_four();
  OK(spry_launch(test_stream(), new_kernel_with("", "T y", operation, options), ARGS(BUF(y))));
  CHECK_VALUES(y, float, 0, 1, 2, 3);
}

static const char *header(const char *name, const char *text) {
  const char *path = scratch_path(name);
  put_file(path, text, strlen(text));
  return path;
}

static void an_index_behind_a_macro(void) {
  const char *const preambles[] = {"/* index */ #define IDX i", "#def\\\nine IDX \\\n i", "%:define IDX i",
                                   "#define JOIN(a, b) a##b\n#define IDX JOIN(_in, d).get()[0]"};
  for (size_t k = 0; k < COUNT(preambles); k++) {
    context("%s", preambles[k]);
    check_counts("y = IDX", kernel_options(NULL, preambles[k]));
  }
}

static void an_index_from_a_header_or_a_flag(void) {
  const char *path = header("index.h", "#define IDX i\n");
  check_counts("y = IDX", kernel_options(NULL, formatted("#include \"%s\"", path)));
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.compiler_flags = "-DIDX=i";
  check_counts("y = IDX", options);
  options.compiler_flags = formatted("-include %s", path);
  check_counts("y = IDX", options);
}

static void an_index_from_a_setting(void) {
  if (on_gpu()) SKIP("only the CPU's compiler takes flags from a setting");
  set_setting("cpu.flags", "-DIDX=i");
  check_counts("y = IDX", kernel_options(NULL, NULL));

  spry_buffer y = one_to_four();
  recording recorder = begin_recording();
  RECORD(recorder, new_kernel("", "T y", "y = IDX"), BUF(y));
  RECORD(recorder, twice(), BUF(y), BUF(y));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(y, float, 0, 2, 4, 6);
}

/* The kernel takes "T x, bool skip", and gives x as y unless it skips. */
static void check_skipping_keeps_the_output(spry_kernel kernel) {
  float x[] = {1, 2}, y[] = {0, 0};
  OK(spry_launch_host(test_stream(), kernel, ARGS(FLOATS(x, 2), spry_arg_bool(false), FLOATS(y, 2))));
  CHECK(y[0] == 1 && y[1] == 2);
  y[0] = 8, y[1] = 9;
  OK(spry_launch_host(test_stream(), kernel, ARGS(FLOATS(x, 2), spry_arg_bool(true), FLOATS(y, 2))));
  CHECK(y[0] == 8 && y[1] == 9);

  spry_buffer result = pair(0, 0);
  recording recorder = begin_recording();
  spry_buffer kept = temporary(&recorder, SPRY_FLOAT32, SHAPE(2));
  OK(spry_fill(recorder.stream, kept, spry_arg_f32(5)));
  RECORD(recorder, kernel, BUF(pair(1, 2)), marked(&recorder, spry_arg_bool(true)), BUF(kept));
  RECORD(recorder, twice(), BUF(kept), BUF(result));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(result, float, 10, 10);
}

static void a_return_in_loop_prep(void) {
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.loop_prep = "if (skip) return;";
  check_skipping_keeps_the_output(new_kernel_with("T x, bool skip", "T y", "y = x", options));
  options.loop_prep = "LEAVE";
  options.preamble = formatted("#include \"%s\"", header("leave.h", "#define LEAVE if (skip) return;\n"));
  check_skipping_keeps_the_output(new_kernel_with("T x, bool skip", "T y", "y = x", options));
}

/* The same tokens, with comments and spliced lines between them and inside them. */
static const char *respelt(const char *text) {
  const char *const gaps[] = {" ", "\t", "/* y = 0; */", "/* \" */", "/*\n#define A i\n*/", " \\\n "};
  char *spelling = scratch(64 * strlen(text) + 1);
  for (const char *at = text; *at; at++) {
    if (*at == ' ') strcat(spelling, gaps[random_between(0, COUNT(gaps) - 1)]);
    else strncat(spelling, at, 1);
    if (at[1] && random_one_in(6)) strcat(spelling, "\\\n");
  }
  return spelling;
}

static void random_ways_to_skip_an_assignment(void) {
  const struct {
    const char *preamble, *operation;
  } texts[] = {
      {"", "if ( skip ) return ; y = x"},
      {"", "if ( skip ) goto end ; y = x ; end : ;"},
      {"", "if ( skip ) <% ; %> else <% ; y = x ; %>"},
      {"", "y = skip ? y : x"},
      {" # define OLD y", "y = skip ? OLD : x"},
      {" # define WHEN(c) if ( c )", "WHEN ( ! skip ) y = x"},
      {" # define OPEN if ( ! skip ) {\n # define CLOSE }", "OPEN ; y = x ; CLOSE"},
      {"T keep ( T & old , T x , bool skip ) { return skip ? old : x ; }",
       "auto & own = y ; y = keep ( own , x , skip )"},
      {"", "auto later = [ & ] { ; y = x ; } ; if ( ! skip ) later ( )"},
  };
  for (int round = 0; round < property_rounds(COUNT(texts)) && failures() < 3; round++) {
    const char *preamble = respelt(texts[round % COUNT(texts)].preamble);
    const char *operation = respelt(texts[round % COUNT(texts)].operation);
    context("%s\n%s", preamble, operation);
    size_t mark = owned_mark();
    check_skipping_keeps_the_output(
        new_kernel_with("T x, bool skip", "T y", operation, kernel_options(NULL, preamble)));
    free_since(mark);
  }
}

static void the_address_of_an_argument_is_its_elements(void) {
  const struct {
    const char *preamble, *operation;
  } texts[] = {
      {"", "y = (&x)[1]"},
      {"#define NEXT(v) (&v)[1]", "y = NEXT(x)"},
      {"T next(const T &v) { return (&v)[1]; }", "y = next(x)"},
  };
  array x = packed_array(SPRY_FLOAT32, SHAPE(1001)), y = packed_array(SPRY_FLOAT32, SHAPE(1000));
  for (size_t k = 0; k < COUNT(texts); k++) {
    context("%s", texts[k].operation);
    spry_kernel kernel = new_kernel_with("T x", "T y", texts[k].operation, kernel_options(NULL, texts[k].preamble));
    OK(spry_fill(test_stream(), y.buffer, spry_arg_f32(-100)));
    OK(spry_launch(test_stream(), kernel, ARGS(BUF(new_slice(x.buffer, 0, 0, 1000, 1)), BUF(y.buffer))));
    for (int64_t at = 0; at < y.size; at++) array_set(&y, at, array_get(&x, at + 1));
    CHECK_ARRAY(y);
  }
}

static void a_temporary_whose_address_is_taken_reaches_memory(void) {
  spry_buffer y = one_to_four();
  recording recorder = begin_recording();
  spry_buffer doubled = temporary(&recorder, SPRY_FLOAT32, SHAPE(4));
  RECORD(recorder, twice(), BUF(one_to_four()), BUF(doubled));
  RECORD(recorder, new_kernel("T x", "T y", "y = (&x)[3 - 2 * i]"), BUF(doubled), BUF(y));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(y, float, 8, 6, 4, 2);
}

TEST_MAIN(CASE(an_index_behind_a_macro), CASE(an_index_from_a_header_or_a_flag), CASE(an_index_from_a_setting),
          CASE(a_return_in_loop_prep), CASE(random_ways_to_skip_an_assignment),
          CASE(the_address_of_an_argument_is_its_elements), CASE(a_temporary_whose_address_is_taken_reaches_memory))
