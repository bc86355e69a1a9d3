// The 64-bit types are long long, which CuPy uses and kernels repeat in their own typedefs. HIP's headers have these.
#ifndef __HIP__
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef ptrdiff_t ssize_t;
typedef ptrdiff_t intptr_t;
typedef size_t uintptr_t;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#endif
