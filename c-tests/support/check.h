/* The harness of every program in c-tests, for C99 and C++.
 *
 *   static void adds(void) {
 *     const float values[] = {1, 2, 3};
 *     spry_buffer x = upload(SPRY_FLOAT32, SHAPE(3), values), y = new_buffer(SPRY_FLOAT32, SHAPE(3));
 *     OK(spry_launch(test_stream(), new_kernel("T x", "T y", "y = x + x"), ARGS(BUF(x), BUF(y))));
 *     CHECK_VALUES(y, float, 2, 4, 6);
 *   }
 *   TEST_MAIN(CASE(adds))
 *
 * `program word...` runs only the cases whose names contain a word. SPRY_TEST_VERBOSE=1 prints each case and its time.
 * SPRY_TEST_TARGETS=sm_90 adds a case that compiles every kernel that the program used for those bundle targets.
 * A failed check prints and returns false, and the case goes on. Any thread may check.
 * What the makers return is freed when the case ends, and the case fails if any other handle is still alive. */
#ifndef SPRY_TESTS_CHECK_H
#define SPRY_TESTS_CHECK_H

#include <spry.h>

/* LIST(type, a, b, c) expands to two arguments: a pointer to the values, and their count. */
#ifdef __cplusplus
#include <initializer_list>
template <class T>
using test_array = T[];
#define LIST(type, ...) \
  std::initializer_list<type>{__VA_ARGS__}.begin(), sizeof(test_array<type>{__VA_ARGS__}) / sizeof(type)
extern "C" {
#else
#define LIST(type, ...) (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#endif
#define SHAPE(...) LIST(int64_t, __VA_ARGS__)
#define RANK_0 NULL, 0
#define AXES(...) LIST(int32_t, __VA_ARGS__)
#define NO_AXES NULL, 0
#define ALL_AXES NULL, SPRY_ALL_AXES
#define ARGS(...) LIST(spry_arg, __VA_ARGS__)
#define BUF(buffer) spry_arg_buffer(buffer)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* Cases */

typedef struct {
  const char *name;
  void (*run)(void);
  bool child_only;
} test_case;

#define CASE(function) {#function, function, false}
/* A case that runs only through run_child. */
#define CHILD_CASE(function) {#function, function, true}
#define TEST_MAIN(...)                                 \
  int main(int argc, char **argv) {                    \
    const test_case cases[] = {__VA_ARGS__};           \
    return run_cases(argc, argv, cases, COUNT(cases)); \
  }
/* Prints "N passed, N failed, N skipped" and returns the exit status. Calls spry only inside and after a case. */
int run_cases(int argc, char **argv, const test_case *cases, size_t count);

/* Runs one case in a new process of this program, with a NULL-terminated list of "NAME=value" to set and "NAME" to
 * unset. Returns whether it passed; if not, the current case fails too. */
bool run_child(const char *name, const char *const *environment);
#define RUN_CHILD(function, ...) run_child(#function, (const char *const[]){__VA_ARGS__, NULL})

void skip_case(const char *reason);
#define SKIP(reason)   \
  do {                 \
    skip_case(reason); \
    return;            \
  } while (0)

/* Checks */

#define HERE __FILE__, __LINE__
#define CHECK(condition) check_that(HERE, (condition), "%s", #condition)
#define CHECKF(condition, ...) check_that(HERE, (condition), __VA_ARGS__)
#define CHECK_EQ(got, want) check_equal(HERE, #got, (int64_t)(got), (int64_t)(want))
/* |got - want| <= tolerance * max(1, |want|). NaN matches NaN, and an infinity matches itself. */
#define CHECK_NEAR(got, want, tolerance) check_near(HERE, #got, (got), (want), (tolerance))
#define CHECK_CONTAINS(text, words) check_contains(HERE, #text, (text), (words))
/* The buffer, in C order, holds exactly these bytes, or these values of a C type. */
#define CHECK_BYTES(buffer, want, bytes) check_buffer(HERE, #buffer, (buffer), (want), (bytes), 1)
#define CHECK_VALUES(buffer, type, ...) check_buffer(HERE, #buffer, (buffer), LIST(type, __VA_ARGS__), sizeof(type))
#define OK(call) check_ok(HERE, #call, (call))
/* The call fails with this code, and its message has each space-separated word, in any order and letter case.
 * "a|b" accepts either. */
#define REFUSED(call, code, words) check_refused(HERE, #call, (call), (code), (words))
/* Leaves a void function when one of the checks above fails: REQUIRE(OK(call)). */
#define REQUIRE(check)    \
  do {                    \
    if (!(check)) return; \
  } while (0)

bool check_that(const char *file, int line, bool condition, const char *format, ...) PRINTF_LIKE(4, 5);
bool check_equal(const char *file, int line, const char *what, int64_t got, int64_t want);
bool check_near(const char *file, int line, const char *what, double got, double want, double tolerance);
bool check_contains(const char *file, int line, const char *what, const char *text, const char *words);
bool check_buffer(const char *file, int line, const char *what, spry_buffer buffer, const void *want, size_t count,
                  size_t item_bytes);
bool check_ok(const char *file, int line, const char *call, spry_error *error);
bool check_refused(const char *file, int line, const char *call, spry_error *error, int32_t code, const char *words);
/* Printed with each later failure of this case, to say which round of a loop it was. */
void context(const char *format, ...) PRINTF_LIKE(1, 2);
/* How many checks have failed in this case, so that a long loop can stop. */
int failures(void);

/* The setting */

/* A stream on the device that SPRY_DEVICE names. Each case has a new one. */
spry_stream test_stream(void);
/* Its device: "cpu" or "cuda:N". */
const char *test_device(void);
bool on_gpu(void);
/* SPRY_TEST_QUICK=1: cut sizes and rounds. */
bool quick(void);
/* Whether a case may take over 4 GiB: on a GPU or with SPRY_TEST_LARGE=1, and never in quick mode. */
bool large_allowed(void);
uint64_t counter(const char *name);
/* Changes a setting until the case ends. */
void set_setting(const char *name, const char *value);
/* A path in a private folder that is removed when the program ends. Nothing is created at the path. */
const char *scratch_path(const char *name);
/* A file's bytes, with a 0 after them. `bytes` may be NULL. */
char *file_contents(const char *path, size_t *bytes);
void put_file(const char *path, const void *data, size_t bytes);
/* Rounds for a property test that compiles in each: more on a GPU, whose compiler is quicker, and fewer in quick mode.
 * SPRY_TEST_ROUNDS multiplies them. */
int property_rounds(int on_cpu);
/* Starts `count` threads together, and waits for them. */
void in_threads(int count, void (*work)(int thread, void *shared), void *shared);

/* Random numbers. Each case starts from its name and SPRY_TEST_SEED. Threads use random_next on their own state. */

uint64_t random_next(uint64_t *state);
void random_seed(uint64_t seed);
uint64_t random_bits(void);
int64_t random_between(int64_t least, int64_t most);
double random_uniform(double low, double high);
bool random_one_in(int64_t n);

/* Makers. A failure fails the case and gives handle 0. Freeing a result early is allowed. */

spry_stream new_stream(const char *device);
spry_buffer new_buffer(spry_dtype dtype, const int64_t *shape, size_t rank);
spry_buffer upload(spry_dtype dtype, const int64_t *shape, size_t rank, const void *data);
/* new_view(base, SHAPE(3, 4), STRIDES(1, 3), 0) */
#define STRIDES(...) LIST(int64_t, __VA_ARGS__)
spry_buffer new_view(spry_buffer base, const int64_t *shape, size_t rank, const int64_t *strides, size_t stride_count,
                     int64_t offset);
spry_buffer new_slice(spry_buffer base, int32_t axis, int64_t start, int64_t stop, int64_t step);
spry_buffer new_permuted(spry_buffer base, const int32_t *axes, size_t rank);
spry_kernel new_kernel(const char *inputs, const char *outputs, const char *operation);
spry_kernel new_kernel_with(const char *inputs, const char *outputs, const char *operation,
                            spry_kernel_options options);
spry_kernel new_reduction(const char *inputs, const char *outputs, const char *map, const char *reduce,
                          const char *post_map, const char *identity);
spry_kernel new_reduction_with(const char *inputs, const char *outputs, const char *map, const char *reduce,
                               const char *post_map, const char *identity, spry_kernel_options options);
/* Options with struct_size and these two fields set. Each may be NULL. */
spry_kernel_options kernel_options(const char *name, const char *preamble);
spry_buffer_info info_of(spry_buffer buffer);
/* The buffer's contents in C order, through test_stream(). Never NULL. */
void *download(spry_buffer buffer);
/* Zeroed host memory. Never NULL. */
void *scratch(size_t bytes);
const char *formatted(const char *format, ...) PRINTF_LIKE(1, 2);

/* Each hands something over to be freed when the case ends, and returns it. */
spry_stream own_stream(spry_stream stream);
spry_buffer own_buffer(spry_buffer buffer);
spry_kernel own_kernel(spry_kernel kernel);
spry_event own_event(spry_event event);
spry_fft_plan own_fft_plan(spry_fft_plan plan);
spry_program own_program(spry_program program);
/* Text from spry. NULL becomes "". */
const char *own_text(char *text);
/* For long loops: free_since(mark) frees all that was made since mark = owned_mark(), except test_stream(). */
size_t owned_mark(void);
void free_since(size_t mark);

#ifdef __cplusplus
}
#endif
#endif
