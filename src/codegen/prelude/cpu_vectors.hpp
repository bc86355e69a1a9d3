// CUDA's short vectors. They are aligned as their members, since CPU buffers promise no more.
#define SPRY_VECTORS(name, T)                                              \
  struct name##1 { T x; };                                                 \
  struct name##2 { T x, y; };                                              \
  struct name##3 { T x, y, z; };                                           \
  struct name##4 { T x, y, z, w; };                                        \
  SPRY_DEFAULT name##1 make_##name##1(T x) { return {x}; }                 \
  SPRY_DEFAULT name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  SPRY_DEFAULT name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  SPRY_DEFAULT name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

SPRY_VECTORS(char, signed char)
SPRY_VECTORS(uchar, unsigned char)
SPRY_VECTORS(short, short)
SPRY_VECTORS(ushort, unsigned short)
SPRY_VECTORS(int, int)
SPRY_VECTORS(uint, unsigned)
SPRY_VECTORS(long, long)
SPRY_VECTORS(ulong, unsigned long)
SPRY_VECTORS(longlong, long long)
SPRY_VECTORS(ulonglong, unsigned long long)
SPRY_VECTORS(float, float)
SPRY_VECTORS(double, double)
