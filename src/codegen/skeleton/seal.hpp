// A value as the next step of a fused kernel gets it. `zero` is 0, but only at run time, so the compiler must treat the
// result as it would a value loaded from memory.
namespace spry {

template <class T> SPRY_FN T sealed(T value, Word zero) {
  if constexpr (same_type<T, bool>) return value != bool(zero & 1);
  else if constexpr (sizeof(T) == 1) return T(value ^ zero);
  else if constexpr (sizeof(T) == 2) return reinterpreted<T>((unsigned short)(reinterpreted<unsigned short>(value) ^ zero));
  else if constexpr (sizeof(T) == 4) return reinterpreted<T>(reinterpreted<unsigned>(value) ^ unsigned(zero));
  else return reinterpreted<T>(reinterpreted<Word>(value) ^ zero);
}

template <class T> SPRY_FN T sealed_complex(T value, Word zero) {
  return T(sealed(value.real(), zero), sealed(value.imag(), zero));
}

}  // namespace spry
