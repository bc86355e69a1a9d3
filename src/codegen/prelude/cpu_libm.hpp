// Calls into the C library. They go by other names here, so that the compiler does not know them as its builtins and
// merge sin with cos into a call that has no vector form.
#if defined(__x86_64__) && defined(__gnu_linux__)
// Binds the oldest version of a symbol, so that a bundle loads on an older glibc than it was built on.
#define SPRY_OLDEST(symbol) __asm__(".symver " #symbol "," #symbol "@GLIBC_2.2.5");
#define SPRY_HAS_LIBMVEC
#else
#define SPRY_OLDEST(symbol)
#endif

#define SPRY_IMPORT(T, symbol, parameters, ...)                                                 \
  extern "C" T spry_##symbol parameters noexcept __asm__(#symbol) __attribute__((__VA_ARGS__)); \
  SPRY_OLDEST(symbol)

// Functions that libmvec has had since glibc 2.22. Clang finds their vector forms through its builtins.
#if defined(SPRY_HAS_LIBMVEC) && !defined(__clang__)
#define SPRY_IMPORT_VECTOR(T, symbol, parameters) SPRY_IMPORT(T, symbol, parameters, const, simd("notinbranch"))
#define SPRY_CALL_VECTOR(symbol, known, ...) ((known) ? __builtin_##symbol(__VA_ARGS__) : spry_##symbol(__VA_ARGS__))
#else
#define SPRY_IMPORT_VECTOR(T, symbol, parameters) SPRY_OLDEST(symbol)
#define SPRY_CALL_VECTOR(symbol, known, ...) __builtin_##symbol(__VA_ARGS__)
#endif

#define SPRY_LIBMVEC_1(T, name)    \
  SPRY_IMPORT_VECTOR(T, name, (T)) \
  SPRY_DEFAULT T name(T x) { return SPRY_CALL_VECTOR(name, __builtin_constant_p(x), x); }
#define SPRY_LIBM_1(T, name)       \
  SPRY_IMPORT(T, name, (T), const) \
  SPRY_DEFAULT T name(T x) { return spry_##name(x); }
#define SPRY_LIBM_2(T, name)          \
  SPRY_IMPORT(T, name, (T, T), const) \
  SPRY_DEFAULT T name(T x, T y) { return spry_##name(x, y); }
