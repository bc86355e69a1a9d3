/* Every dtype on the host, in plain C that shares nothing with the library. */
#ifndef SPRY_TESTS_DTYPES_H
#define SPRY_TESTS_DTYPES_H

#include <spry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  spry_dtype dtype;
  const char *name;
} named_dtype;

enum { DTYPE_COUNT = 17 };
extern const named_dtype DTYPES[DTYPE_COUNT];

const char *name_of(spry_dtype dtype);
int dtype_bits(spry_dtype dtype);
/* The size of `count` packed elements. */
size_t dtype_bytes(spry_dtype dtype, int64_t count);
bool is_integer(spry_dtype dtype);
bool is_unsigned(spry_dtype dtype);
bool is_complex(spry_dtype dtype);

/* Rounding is to nearest, ties to even. */
uint16_t to_float16(double value);
double from_float16(uint16_t bits);
uint16_t to_bfloat16(double value);
double from_bfloat16(uint16_t bits);

/* A value of any dtype. 64-bit integers are exact only up to 2^53. */
typedef struct {
  double re, im;
} number;

number real_number(double value);
number load_number(spry_dtype dtype, const void *data, int64_t index);
/* Converts as C++ does: integers truncate and wrap, floats round. A real dtype drops the imaginary part. */
void store_number(spry_dtype dtype, void *data, int64_t index, number value);
/* A whole number of at most 30 in size that the dtype holds, so that short sums of them are exact in every dtype. */
number random_number(spry_dtype dtype);
spry_arg scalar_of(spry_dtype dtype, number value);

#ifdef __cplusplus
}
#endif
#endif
