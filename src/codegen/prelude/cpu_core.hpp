// What CUDA has built in and every CPU kernel needs, and the way out of a kernel whose data would trap.
#define SPRY_FN inline __attribute__((always_inline))
// Declares a function as a template, so that a user's own function of that name and signature takes its place.
#define SPRY_DEFAULT template <class = void> SPRY_FN

#define __device__
#define __host__
#define __constant__
#define __forceinline__ __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define NULL __null

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

namespace spry {

constexpr bool on_gpu = false;

// a * b + c in one instruction where the processor has it, whether or not the compiler may contract expressions.
template <class T> SPRY_FN T multiply_add(T a, T b, T c) { return a * b + c; }
#if defined(__FMA__) || defined(__aarch64__)
SPRY_FN float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
SPRY_FN double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
#endif

// Larger than the jmp_buf of any Linux target.
struct alignas(16) jump_buffer {
  long words[64];
};
extern "C" int spry_setjmp(jump_buffer *) __asm__("_setjmp") __attribute__((returns_twice));
extern "C" [[noreturn]] void spry_longjmp(jump_buffer *, int) __asm__("_longjmp");
static __thread jump_buffer *way_out;

enum fault { bad_division = 1, failed_assertion = 2 };

// Makes the enclosing `guarded` return `code`.
[[noreturn]] inline void leave(int code) { spry_longjmp(way_out, code); }

// Compilers hardly optimise a function that calls setjmp, so the body gets one of its own.
template <class F> __attribute__((noinline)) void run_apart(F body) { body(); }

// Runs `body`, and returns 0 or the fault that ended it.
template <class F> int guarded(F body) {
  jump_buffer here;
  way_out = &here;
  if (int code = spry_setjmp(&here)) return code;
  run_apart(body);
  return 0;
}

// Runs a body that cannot trap. Such a kernel touches no page but that of its code.
template <class F> SPRY_FN int unguarded(F body) {
  body();
  return 0;
}

}  // namespace spry

// The sanitizer flags put a test before each integer division, which calls one of these instead of trapping.
extern "C" {
#ifdef __clang__
void __ubsan_handle_divrem_overflow(void *, void *, void *) { spry::leave(spry::bad_division); }
// Recent versions report other overflows in spite of -fwrapv. Empty handlers let those tests be optimised away.
void __ubsan_handle_add_overflow(void *, void *, void *) {}
void __ubsan_handle_sub_overflow(void *, void *, void *) {}
void __ubsan_handle_mul_overflow(void *, void *, void *) {}
void __ubsan_handle_negate_overflow(void *, void *) {}
#else
void spry_on_bad_division() __asm__("__ubsan_handle_divrem_overflow_abort");
void spry_on_bad_division() { spry::leave(spry::bad_division); }
#endif
}
