// Calls into the C library. They go by other names here, so that the compiler does not know them as its builtins and
// merge sin with cos into a call that has no vector form. No kernel's symbol has their two underscores.
#if defined(__x86_64__) && defined(__gnu_linux__)
// Binds the oldest version of a symbol, so that a bundle loads on an older glibc than it was built on.
#define SPRY_OLDEST(symbol) __asm__(".symver " #symbol "," #symbol "@GLIBC_2.2.5");
#define SPRY_HAS_LIBMVEC
#else
#define SPRY_OLDEST(symbol)
#endif

#define SPRY_IMPORT(T, symbol, parameters, ...)                                                 \
  extern "C" T spry__##symbol parameters noexcept __asm__(#symbol) __attribute__((__VA_ARGS__)); \
  SPRY_OLDEST(symbol)

// libmvec has had sin, cos, exp, log and pow since glibc 2.22. Its forms of one function differ in the last bit from
// each other and from the scalar one, and which an element meets depends on how its loop was compiled. So a kernel
// defines the narrower forms itself, as calls to the widest.
#ifdef SPRY_HAS_LIBMVEC
namespace spry::libmvec {

template <class T, int Bytes> struct VectorOf { typedef T type __attribute__((vector_size(Bytes))); };
template <class T, int Bytes> using Vector = typename VectorOf<T, Bytes>::type;

// The spare elements are 1, which sends none of the functions down its slow path.
template <class Wide, class Narrow> SPRY_FN Wide widened(Narrow narrow) {
  Wide wide = Wide{} + 1;
  if constexpr (sizeof narrow == sizeof wide[0]) wide[0] = narrow;
  else for (unsigned k = 0; k < sizeof narrow / sizeof wide[0]; k++) wide[k] = narrow[k];
  return wide;
}

template <class Narrow, class Wide> SPRY_FN Narrow narrowed(Wide wide) {
  Narrow narrow;
  __builtin_memcpy(&narrow, &wide, sizeof narrow);
  return narrow;
}

// Only the assembler sees the calls to these functions, so this has them compiled. `Lazy` puts that off until needed.
template <class Lazy, auto... Functions> struct Kept {
  __attribute__((used)) static inline void *const addresses[] = {(void *)Functions...};
};

}  // namespace spry::libmvec

// The vector function ABI names a form by its instruction set and its length.
#define SPRY_FORM(T, bytes) SPRY_FORM_PASTED(T, bytes)
#define SPRY_FORM_PASTED(T, bytes) SPRY_FORM_##T##_##bytes
#define SPRY_FORM_float_16 "_ZGVbN4"
#define SPRY_FORM_float_32 "_ZGVdN8"
#define SPRY_FORM_float_64 "_ZGVeN16"
#define SPRY_FORM_double_16 "_ZGVbN2"
#define SPRY_FORM_double_32 "_ZGVdN4"
#define SPRY_FORM_double_64 "_ZGVeN8"

// Clang knows no form for AVX-512.
#if defined(__AVX512F__) && !defined(__clang__)
#define SPRY_WIDEST 64
#define SPRY_EACH_NARROWER(apply, ...) apply(16, __VA_ARGS__) apply(32, __VA_ARGS__)
#elif defined(__AVX2__)
#define SPRY_WIDEST 32
#define SPRY_EACH_NARROWER(apply, ...) apply(16, __VA_ARGS__)
#else
#define SPRY_WIDEST 16
#define SPRY_EACH_NARROWER(apply, ...)
#endif

// `arity` is the ABI's letters for the parameters, v or vv.
#define SPRY_PARAMETERS_v(...) (__VA_ARGS__ x)
#define SPRY_PARAMETERS_vv(...) (__VA_ARGS__ x, __VA_ARGS__ y)
#define SPRY_WIDENED_v(Wide) (widened<Wide>(x))
#define SPRY_WIDENED_vv(Wide) (widened<Wide>(x), widened<Wide>(y))
#define SPRY_FORWARD(function, label, symbol, arity, ...)                                 \
  static inline __VA_ARGS__ function SPRY_PARAMETERS_##arity(__VA_ARGS__) __asm__(label); \
  static inline __VA_ARGS__ function SPRY_PARAMETERS_##arity(__VA_ARGS__) {               \
    return narrowed<__VA_ARGS__>(symbol##_widest SPRY_WIDENED_##arity(symbol##_Wide));    \
  }
#define SPRY_FORWARD_VECTOR(bytes, T, symbol, arity) \
  SPRY_FORWARD(symbol##_##bytes, SPRY_FORM(T, bytes) #arity "_" #symbol, symbol, arity, Vector<T, bytes>)
#define SPRY_AND_ADDRESS(bytes, symbol) , &symbol##_##bytes
#define SPRY_ONE_FORM(T, symbol, arity)                                                             \
  namespace spry::libmvec {                                                                         \
  using symbol##_Wide = Vector<T, SPRY_WIDEST>;                                                     \
  extern "C" symbol##_Wide symbol##_widest SPRY_PARAMETERS_##arity(symbol##_Wide) noexcept          \
      __asm__(SPRY_FORM(T, SPRY_WIDEST) #arity "_" #symbol);                                        \
  SPRY_FORWARD(symbol##_scalar, #symbol, symbol, arity, T)                                          \
  SPRY_EACH_NARROWER(SPRY_FORWARD_VECTOR, T, symbol, arity)                                         \
  template <class Lazy>                                                                             \
  using symbol##_forms = Kept<Lazy, &symbol##_scalar SPRY_EACH_NARROWER(SPRY_AND_ADDRESS, symbol)>; \
  }
#define SPRY_NEEDS_FORMS(symbol) (void)spry::libmvec::symbol##_forms<Lazy>::addresses
#else
#define SPRY_ONE_FORM(T, symbol, arity)
#define SPRY_NEEDS_FORMS(symbol)
#endif

// Clang merges a sine with a cosine into a call of sincos, which must then give the same bits.
#if defined(SPRY_HAS_LIBMVEC) && defined(__clang__)
#define SPRY_SINCOS(T, both, sine, cosine)                                                \
  namespace spry::libmvec {                                                               \
  static void both##_scalar(T, T *, T *) __asm__(#both) __attribute__((used));            \
  void both##_scalar(T x, T *s, T *c) { *s = sine##_scalar(x), *c = cosine##_scalar(x); } \
  }
#else
#define SPRY_SINCOS(T, both, sine, cosine)
#endif

// Clang finds the vector forms through its builtins.
#if defined(SPRY_HAS_LIBMVEC) && !defined(__clang__)
#define SPRY_IMPORT_VECTOR(T, symbol, arity)                                      \
  extern "C" T spry__##symbol SPRY_PARAMETERS_##arity(T) noexcept __asm__(#symbol) \
      __attribute__((const, simd("notinbranch")));                                \
  SPRY_ONE_FORM(T, symbol, arity)
#define SPRY_CALL_VECTOR(symbol, known, ...) ((known) ? __builtin_##symbol(__VA_ARGS__) : spry__##symbol(__VA_ARGS__))
#else
#define SPRY_IMPORT_VECTOR(T, symbol, arity) SPRY_ONE_FORM(T, symbol, arity)
#define SPRY_CALL_VECTOR(symbol, known, ...) __builtin_##symbol(__VA_ARGS__)
#endif

#define SPRY_LIBMVEC_1(T, name)                                \
  SPRY_IMPORT_VECTOR(T, name, v)                               \
  template <class Lazy = void> SPRY_FN T name(T x) {           \
    SPRY_NEEDS_FORMS(name);                                    \
    return SPRY_CALL_VECTOR(name, __builtin_constant_p(x), x); \
  }
#define SPRY_LIBM_1(T, name)       \
  SPRY_IMPORT(T, name, (T), const) \
  SPRY_DEFAULT T name(T x) { return spry__##name(x); }
#define SPRY_LIBM_2(T, name)          \
  SPRY_IMPORT(T, name, (T, T), const) \
  SPRY_DEFAULT T name(T x, T y) { return spry__##name(x, y); }
