/* The rules of elementwise kernels: parameters, binding, the index, control flow and raw arguments. */
#include "support/array.h"

#define LAUNCH(kernel, ...) spry_launch(test_stream(), (kernel), ARGS(__VA_ARGS__))

static spry_buffer counting(const int64_t *shape, size_t rank) {
  int64_t count = element_count(shape, rank);
  int32_t *values = scratch(count * sizeof *values);
  for (int32_t k = 0; k < count; k++) values[k] = k;
  return upload(SPRY_INT32, shape, rank, values);
}

static void parameter_lists_take_any_spacing_and_name(void) {
  spry_buffer y = new_buffer(SPRY_INT32, SHAPE(3));
  spry_kernel kernel = new_kernel("\r\n  raw\tint32  _x ,int32 n,\n int32 size, int32 min ", " int32 _ ",
                                  "_ = _x[i] * n + size + min // no semicolon");
  REQUIRE(OK(LAUNCH(kernel, BUF(counting(SHAPE(3))), spry_arg_i32(10), spry_arg_i32(2), spry_arg_i32(1), BUF(y))));
  CHECK_VALUES(y, int32_t, 3, 13, 23);
}

static void bad_parameter_lists_are_refused(void) {
  const char *rows[][2] = {{"float x", "float32"},        {"int x", "int32"},
                           {"T i", "reserved"},           {"real32 x", "real32"},
                           {"T twice, T twice", "twice"}, {"float32", "float32"}};
  for (size_t k = 0; k < COUNT(rows); k++) {
    context("%s", rows[k][0]);
    spry_kernel kernel;
    REFUSED(spry_kernel_create(rows[k][0], "T y", "y = 0", NULL, &kernel), SPRY_ERROR_ARGUMENT, rows[k][1]);
  }
}

static void either_list_may_be_empty(void) {
  spry_buffer y = new_buffer(SPRY_INT32, SHAPE(2, 2));
  OK(LAUNCH(new_kernel("", "int32 y", "y = i"), BUF(y)));
  OK(LAUNCH(new_kernel("int32 x", "", "if (x < 0) printf(\"%d\", x)"), BUF(y)));
  OK(LAUNCH(new_kernel("", "", ""), spry_arg_size(3)));
  CHECK_VALUES(y, int32_t, 0, 1, 2, 3);
}

static void outputs_bind_first_and_buffers_must_match(void) {
  spry_kernel kernel = new_kernel("T x", "T y", "y = x / 2");
  spry_buffer y = new_buffer(SPRY_FLOAT32, SHAPE(1));
  OK(LAUNCH(kernel, spry_arg_i32(3), BUF(y)));
  CHECK_VALUES(y, float, 1.5f);
  REFUSED(LAUNCH(kernel, BUF(counting(SHAPE(1))), BUF(y)), SPRY_ERROR_ARGUMENT, "int32 float32");
}

static void a_scalar_binds_what_no_buffer_does(void) {
  spry_kernel kernel = new_kernel("S s, S t", "int32 y", "y = sizeof(S)");
  spry_buffer y = new_buffer(SPRY_INT32, SHAPE(1));
  OK(LAUNCH(kernel, spry_arg_i16(1), spry_arg_i16(2), BUF(y)));
  CHECK_VALUES(y, int32_t, 2);
  OK(LAUNCH(kernel, spry_arg_i16(1), BUF(counting(SHAPE(1))), BUF(y)));
  CHECK_VALUES(y, int32_t, 4);
}

static void scalars_convert_without_loss_or_not_at_all(void) {
  spry_kernel kernel = new_kernel("T x", "T y", "y = x");
  spry_buffer y = new_buffer(SPRY_UINT8, SHAPE(1)), real = new_buffer(SPRY_FLOAT32, SHAPE(1));
  OK(LAUNCH(kernel, spry_arg_f64(255), BUF(y)));
  REFUSED(LAUNCH(kernel, spry_arg_i32(256), BUF(y)), SPRY_ERROR_ARGUMENT, "256 uint8");
  REFUSED(LAUNCH(kernel, spry_arg_i32(-1), BUF(y)), SPRY_ERROR_ARGUMENT, "-1 uint8");
  REFUSED(LAUNCH(kernel, spry_arg_f64(2.5), BUF(y)), SPRY_ERROR_ARGUMENT, "2.5 uint8");
  REFUSED(LAUNCH(kernel, spry_arg_c64(1, 2), BUF(real)), SPRY_ERROR_ARGUMENT, "complex float32");
  CHECK_VALUES(y, uint8_t, 255);
}

static void placeholders_are_types_in_the_preamble(void) {
  const char *preamble =
      "__device__ T twice(T x) { return 2 * x; }\n"
      "struct pair { T first; F second; };\n"
      "F total(pair p) { return p.first + p.second; }";
  spry_buffer y = new_buffer(SPRY_FLOAT64, SHAPE(2));
  spry_kernel kernel = new_kernel_with("T x", "F y", "y = total({twice(x), 0.5})", kernel_options(NULL, preamble));
  REQUIRE(OK(LAUNCH(kernel, BUF(counting(SHAPE(2))), BUF(y))));
  CHECK_VALUES(y, double, 0.5, 2.5);
}

static void inputs_broadcast_and_outputs_never_stretch(void) {
  spry_kernel kernel = new_kernel("T a, T b", "T y", "y = 10 * a + b");
  spry_buffer column = counting(SHAPE(2, 1)), row = counting(SHAPE(3)), y = new_buffer(SPRY_INT32, SHAPE(2, 3));
  OK(LAUNCH(kernel, BUF(column), BUF(row), BUF(y)));
  CHECK_VALUES(y, int32_t, 0, 1, 2, 10, 11, 12);
  OK(LAUNCH(kernel, spry_arg_i32(4), BUF(row), BUF(y)));
  CHECK_VALUES(y, int32_t, 40, 41, 42, 40, 41, 42);
  REFUSED(LAUNCH(kernel, BUF(column), BUF(row), BUF(counting(SHAPE(1, 3)))), SPRY_ERROR_ARGUMENT, "y");
}

static void outputs_are_readable_and_keep_their_values(void) {
  array x = packed_array(SPRY_INT32, SHAPE(1001)), y = packed_array(SPRY_INT32, SHAPE(1001));
  array z = packed_array(SPRY_INT32, SHAPE(1001));
  spry_kernel kernel = new_kernel("T x", "T y, T z", "y += x; if (x % 2) z = y");
  REQUIRE(OK(LAUNCH(kernel, BUF(x.buffer), BUF(y.buffer), BUF(z.buffer))));
  for (int64_t k = 0; k < x.size; k++) {
    array_set(&y, k, real_number(array_get(&y, k).re + array_get(&x, k).re));
    if ((int)array_get(&x, k).re % 2) array_set(&z, k, array_get(&y, k));
  }
  CHECK_ARRAY(y);
  CHECK_ARRAY(z);
}

/* Each text looks as if it only wrote y, or is easily taken to. */
static void a_disguised_read_of_an_output_still_works(void) {
  const char *operations[] = {"y = y + i", "y = OLD + i", "/* y = 0; */ T &alias = y; alias += i"};
  for (size_t k = 0; k < COUNT(operations); k++) {
    context("%s", operations[k]);
    spry_buffer y = counting(SHAPE(4));
    OK(LAUNCH(new_kernel_with("", "T y", operations[k], kernel_options(NULL, "#define OLD y")), BUF(y)));
    CHECK_VALUES(y, int32_t, 0, 2, 4, 6);
  }
}

static void the_index_is_in_c_order_on_any_layout(void) {
  spry_kernel kernel =
      new_kernel("", "int64 y",
                 "static_assert(sizeof(i) == 8);\n"
                 "auto at = _ind.get();\n"
                 "y = (i - 1 < 0 ? -1 : i) + 1000 * (at[0] + 10 * at[1] + 100 * at[2]) + 1000000 * _ind.size()");
  const int64_t layouts[][3] = {{35, 7, 1}, {1, 3, 15}, {-1, 50, 6}};
  for (size_t k = 0; k < COUNT(layouts); k++) {
    array y = strided_array(SPRY_INT64, SHAPE(3, 5, 7), layouts[k], 3, 0);
    context("%s", array_text(&y));
    REQUIRE(OK(LAUNCH(kernel, BUF(y.buffer))));
    for (int n = 0; n < 105; n++) {
      array_set(&y, n, real_number((n ? n : -1) + 1000 * (n / 35 + 10 * (n / 7 % 5) + 100 * (n % 7)) + 105000000));
    }
    CHECK_ARRAY(y);
  }
}

static void each_element_behaves_as_its_own_thread(void) {
  array y = packed_array(SPRY_INT32, SHAPE(1003));
  spry_kernel kernel = new_kernel("", "int32 y",
                                  "if (i % 4 == 0) return;\n"
                                  "y = 1;\n"
                                  "if (i % 4 == 1) continue;\n"
                                  "y = 2;\n"
                                  "if (i % 4 == 2) return;\n"
                                  "i += 5000;\n"
                                  "y = i;");
  REQUIRE(OK(LAUNCH(kernel, BUF(y.buffer))));
  for (int k = 0; k < y.size; k++) {
    if (k % 4) array_set(&y, k, real_number(k % 4 < 3 ? k % 4 : k + 5000));
  }
  CHECK_ARRAY(y);
}

static void loop_prep_sees_scalars_raw_arguments_and_the_count(void) {
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.loop_prep = "const T base = table[2] * scale + _ind.size()";
  spry_buffer y = new_buffer(SPRY_INT32, SHAPE(3));
  spry_kernel kernel = new_kernel_with("raw T table, T scale", "T y", "y = base + i", options);
  REQUIRE(OK(LAUNCH(kernel, BUF(counting(SHAPE(5))), spry_arg_i32(100), BUF(y))));
  CHECK_VALUES(y, int32_t, 203, 204, 205);
}

static void a_raw_argument_is_a_strided_view(void) {
  spry_buffer x = new_view(counting(SHAPE(12)), SHAPE(3, 2), STRIDES(-1, 4), 3), y = new_buffer(SPRY_INT32, SHAPE(15));
  spry_kernel kernel = new_kernel("raw T x", "raw T y",
                                  "for (int k = 0; k < x.size(); k++) y[k] = x[k];\n"
                                  "int at[] = {2, 1};\n"
                                  "ptrdiff_t wide[] = {1, 0};\n"
                                  "const T *first = &x[0];\n"
                                  "y[6] = x[at]; y[7] = x[wide]; y[8] = first[-3];\n"
                                  "y[9] = x.ndim; y[10] = x.shape()[0]; y[11] = x.shape()[1];\n"
                                  "y[12] = x.strides()[0]; y[13] = x.strides()[1];\n"
                                  "*&y[14] = y.strides()[0];");
  REQUIRE(OK(LAUNCH(kernel, BUF(x), BUF(y), spry_arg_size(1))));
  CHECK_VALUES(y, int32_t, 3, 7, 2, 6, 1, 5, 5, 2, 0, 2, 3, 2, -4, 16, 4);
  REFUSED(LAUNCH(kernel, BUF(x), BUF(y)), SPRY_ERROR_ARGUMENT, "size");
}

static void the_coordinates_index_a_raw_argument(void) {
  spry_buffer x = new_permuted(counting(SHAPE(3, 2)), AXES(1, 0)), y = new_buffer(SPRY_INT32, SHAPE(2, 3));
  REQUIRE(OK(LAUNCH(new_kernel("raw T x", "T y", "y = x[_ind.get()]"), BUF(x), BUF(y))));
  CHECK_VALUES(y, int32_t, 0, 2, 4, 1, 3, 5);
}

static void a_scalar_for_a_raw_parameter_is_a_plain_scalar(void) {
  spry_buffer y = new_buffer(SPRY_INT32, SHAPE(3));
  REQUIRE(OK(LAUNCH(new_kernel("raw int32 most", "int32 y", "y = i > most ? most : i"), spry_arg_i32(1), BUF(y))));
  CHECK_VALUES(y, int32_t, 0, 1, 1);
}

static void braces_may_narrow_as_in_cuda(void) {
  spry_buffer y = new_buffer(SPRY_FLOAT32, SHAPE(3));
  spry_kernel kernel =
      new_kernel("", "T y", "const int half { i >> 1 }; const T scale { 6.0 / _ind.size() }; y = half * scale");
  REQUIRE(OK(LAUNCH(kernel, BUF(y))));
  CHECK_VALUES(y, float, 0, 0, 2);
}

static void inputs_are_const(void) {
  spry_buffer x = counting(SHAPE(2)), y = new_buffer(SPRY_INT32, SHAPE(2));
  REFUSED(LAUNCH(new_kernel("T x", "T y", "y = x = 1"), BUF(x), BUF(y)), SPRY_ERROR_COMPILE, "operation");
  REFUSED(LAUNCH(new_kernel("raw T x", "T y", "y = x[i] = 1"), BUF(x), BUF(y)), SPRY_ERROR_COMPILE, "operation");
}

static void an_overlapping_input_is_read_as_it_was(void) {
  spry_buffer x = counting(SHAPE(6));
  spry_kernel kernel = new_kernel("T x", "T y", "y = x");
  REQUIRE(OK(LAUNCH(kernel, BUF(new_slice(x, 0, 0, 5, 1)), BUF(new_slice(x, 0, 1, 6, 1)))));
  CHECK_VALUES(x, int32_t, 0, 0, 1, 2, 3, 4);
}

TEST_MAIN(CASE(parameter_lists_take_any_spacing_and_name), CASE(bad_parameter_lists_are_refused),
          CASE(either_list_may_be_empty), CASE(outputs_bind_first_and_buffers_must_match),
          CASE(a_scalar_binds_what_no_buffer_does), CASE(scalars_convert_without_loss_or_not_at_all),
          CASE(placeholders_are_types_in_the_preamble), CASE(inputs_broadcast_and_outputs_never_stretch),
          CASE(outputs_are_readable_and_keep_their_values), CASE(a_disguised_read_of_an_output_still_works),
          CASE(the_index_is_in_c_order_on_any_layout), CASE(each_element_behaves_as_its_own_thread),
          CASE(loop_prep_sees_scalars_raw_arguments_and_the_count), CASE(a_raw_argument_is_a_strided_view),
          CASE(the_coordinates_index_a_raw_argument), CASE(a_scalar_for_a_raw_parameter_is_a_plain_scalar),
          CASE(braces_may_narrow_as_in_cuda), CASE(inputs_are_const), CASE(an_overlapping_input_is_read_as_it_was))
