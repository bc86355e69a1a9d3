// The atomics that the others are built from. As in CUDA, they order no other memory access.
#define SPRY_ATOMICS(T)                                                                                  \
  SPRY_DEFAULT T atomicCAS(T *address, T expected, T desired) {                                          \
    __atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return expected;                                                                                     \
  }                                                                                                      \
  SPRY_DEFAULT T atomicAdd(T *address, T value) { return __atomic_fetch_add(address, value, __ATOMIC_RELAXED); }

SPRY_ATOMICS(unsigned char)
SPRY_ATOMICS(unsigned short)
SPRY_ATOMICS(unsigned)
SPRY_ATOMICS(unsigned long long)
