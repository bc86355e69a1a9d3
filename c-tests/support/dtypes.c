#include "dtypes.h"

#include <math.h>

#include "check.h"

/* DLPack's type codes. */
enum { SIGNED_CODE = 0, UNSIGNED_CODE = 1, COMPLEX_CODE = 5 };

const named_dtype DTYPES[DTYPE_COUNT] = {
    {SPRY_BOOL, "bool"},
    {SPRY_INT4, "int4"},
    {SPRY_INT8, "int8"},
    {SPRY_INT16, "int16"},
    {SPRY_INT32, "int32"},
    {SPRY_INT64, "int64"},
    {SPRY_UINT4, "uint4"},
    {SPRY_UINT8, "uint8"},
    {SPRY_UINT16, "uint16"},
    {SPRY_UINT32, "uint32"},
    {SPRY_UINT64, "uint64"},
    {SPRY_FLOAT16, "float16"},
    {SPRY_BFLOAT16, "bfloat16"},
    {SPRY_FLOAT32, "float32"},
    {SPRY_FLOAT64, "float64"},
    {SPRY_COMPLEX64, "complex64"},
    {SPRY_COMPLEX128, "complex128"},
};

const char *name_of(spry_dtype dtype) {
  for (size_t k = 0; k < DTYPE_COUNT; k++) {
    if (DTYPES[k].dtype == dtype) return DTYPES[k].name;
  }
  return "unknown";
}

int dtype_bits(spry_dtype dtype) { return (dtype >> 8) & 0xff; }

size_t dtype_bytes(spry_dtype dtype, int64_t count) { return ((size_t)count * (size_t)dtype_bits(dtype) + 7) / 8; }

bool is_unsigned(spry_dtype dtype) { return (dtype & 0xff) == UNSIGNED_CODE; }

bool is_integer(spry_dtype dtype) { return (dtype & 0xff) == SIGNED_CODE || is_unsigned(dtype); }

bool is_complex(spry_dtype dtype) { return (dtype & 0xff) == COMPLEX_CODE; }

static uint16_t to_short_float(double value, int fraction_bits, int bias) {
  int sign = signbit(value) ? 0x8000 : 0, infinity = (2 * bias + 1) << fraction_bits;
  if (isnan(value)) return (uint16_t)(infinity | 1 << (fraction_bits - 1));
  if (fabs(value) >= ldexp(1, bias + 1)) return (uint16_t)(sign | infinity);
  int exponent = fabs(value) < ldexp(1, 1 - bias) ? 1 - bias : ilogb(value);
  int significand = (int)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
  /* The leading bit, and any carry from rounding, add into the exponent field. */
  return (uint16_t)(sign | (((exponent + bias - 1) << fraction_bits) + significand));
}

static double from_short_float(uint16_t bits, int fraction_bits, int bias) {
  int exponent = (bits & 0x7fff) >> fraction_bits, fraction = bits & ((1 << fraction_bits) - 1);
  double size = ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
  if (exponent == 0) size = ldexp(fraction, 1 - bias - fraction_bits);
  if (exponent == 2 * bias + 1) size = fraction ? NAN : INFINITY;
  return bits & 0x8000 ? -size : size;
}

uint16_t to_float16(double value) { return to_short_float(value, 10, 15); }

double from_float16(uint16_t bits) { return from_short_float(bits, 10, 15); }

uint16_t to_bfloat16(double value) { return to_short_float(value, 7, 127); }

double from_bfloat16(uint16_t bits) { return from_short_float(bits, 7, 127); }

number real_number(double value) { return (number){value, 0}; }

static int load_nibble(const uint8_t *bytes, int64_t index) { return (bytes[index / 2] >> (index % 2 * 4)) & 15; }

static void store_nibble(uint8_t *bytes, int64_t index, uint64_t value) {
  int shift = (int)(index % 2 * 4);
  bytes[index / 2] = (uint8_t)((bytes[index / 2] & ~(15u << shift)) | (value & 15) << shift);
}

number load_number(spry_dtype dtype, const void *data, int64_t index) {
  switch (dtype) {
    case SPRY_INT4: return real_number((load_nibble(data, index) ^ 8) - 8);
    case SPRY_UINT4: return real_number(load_nibble(data, index));
    case SPRY_INT8: return real_number(((const int8_t *)data)[index]);
    case SPRY_INT16: return real_number(((const int16_t *)data)[index]);
    case SPRY_INT32: return real_number(((const int32_t *)data)[index]);
    case SPRY_INT64: return real_number((double)((const int64_t *)data)[index]);
    case SPRY_BOOL:
    case SPRY_UINT8: return real_number(((const uint8_t *)data)[index]);
    case SPRY_UINT16: return real_number(((const uint16_t *)data)[index]);
    case SPRY_UINT32: return real_number(((const uint32_t *)data)[index]);
    case SPRY_UINT64: return real_number((double)((const uint64_t *)data)[index]);
    case SPRY_FLOAT16: return real_number(from_float16(((const uint16_t *)data)[index]));
    case SPRY_BFLOAT16: return real_number(from_bfloat16(((const uint16_t *)data)[index]));
    case SPRY_FLOAT32: return real_number(((const float *)data)[index]);
    case SPRY_FLOAT64: return real_number(((const double *)data)[index]);
    case SPRY_COMPLEX64: return (number){((const float *)data)[2 * index], ((const float *)data)[2 * index + 1]};
    default: return (number){((const double *)data)[2 * index], ((const double *)data)[2 * index + 1]};
  }
}

static void store_integer(int bits, void *data, int64_t index, uint64_t value) {
  switch (bits) {
    case 4: store_nibble(data, index, value); break;
    case 8: ((uint8_t *)data)[index] = (uint8_t)value; break;
    case 16: ((uint16_t *)data)[index] = (uint16_t)value; break;
    case 32: ((uint32_t *)data)[index] = (uint32_t)value; break;
    default: ((uint64_t *)data)[index] = value; break;
  }
}

void store_number(spry_dtype dtype, void *data, int64_t index, number value) {
  switch (dtype) {
    case SPRY_BOOL: ((uint8_t *)data)[index] = value.re != 0 || value.im != 0; break;
    case SPRY_FLOAT16: ((uint16_t *)data)[index] = to_float16(value.re); break;
    case SPRY_BFLOAT16: ((uint16_t *)data)[index] = to_bfloat16(value.re); break;
    case SPRY_FLOAT32: ((float *)data)[index] = (float)value.re; break;
    case SPRY_FLOAT64: ((double *)data)[index] = value.re; break;
    case SPRY_COMPLEX64:
    case SPRY_COMPLEX128: {
      spry_dtype part = dtype == SPRY_COMPLEX64 ? SPRY_FLOAT32 : SPRY_FLOAT64;
      store_number(part, data, 2 * index, real_number(value.re));
      store_number(part, data, 2 * index + 1, real_number(value.im));
      break;
    }
    default:
      store_integer(dtype_bits(dtype), data, index, value.re < 0 ? (uint64_t)(int64_t)value.re : (uint64_t)value.re);
  }
}

number random_number(spry_dtype dtype) {
  int64_t least = is_unsigned(dtype) ? 0 : -30, most = 30;
  if (dtype == SPRY_BOOL) least = 0, most = 1;
  if (dtype == SPRY_INT4) least = -8, most = 7;
  if (dtype == SPRY_UINT4) most = 15;
  number value = real_number((double)random_between(least, most));
  if (is_complex(dtype)) value.im = (double)random_between(least, most);
  return value;
}

spry_arg scalar_of(spry_dtype dtype, number value) {
  void *bytes = scratch(sizeof(number));
  store_number(dtype, bytes, 0, value);
  return spry_arg_scalar(dtype, bytes);
}
