// Each part is added atomically, though not the two together. As a variadic template it gives way to a preamble's own.
template <class T, class... A> SPRY_FN complex<T> atomicAdd(complex<T> *address, A... addend) {
  const complex<T> value(addend...);
  return {atomicAdd(&address->_real, value._real), atomicAdd(&address->_imag, value._imag)};
}
