// CUDA's functions of 16-bit floats, and pairs of those. Each computes in float and rounds once.
namespace spry::sixteen {

template <format kind> struct alignas(4) pair {
  number<kind> x, y;
};

// Each macro defines a function for one number and the one for pairs. ADL finds them.
#define SPRY_HALF_1(one, two, result)                                                 \
  template <format kind> SPRY_FN number<kind> one(number<kind> a) { return result; } \
  template <format kind> SPRY_FN pair<kind> two(pair<kind> a) { return {one(a.x), one(a.y)}; }
#define SPRY_HALF_2(one, two, result)                                                                 \
  template <format kind> SPRY_FN number<kind> one(number<kind> a, number<kind> b) { return result; } \
  template <format kind> SPRY_FN pair<kind> two(pair<kind> a, pair<kind> b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define SPRY_HALF_ARITHMETIC(name, op)                                                                        \
  SPRY_HALF_2(name, name##2, float(a) op float(b))                                                            \
  template <format kind> SPRY_FN pair<kind> operator op(pair<kind> a, pair<kind> b) { return name##2(a, b); } \
  template <format kind> SPRY_FN pair<kind> &operator op##=(pair<kind> &a, pair<kind> b) { return a = a op b; }
#define SPRY_HALF_COMPARISON(name, op)                                                                         \
  template <format kind> SPRY_FN bool __h##name(number<kind> a, number<kind> b) { return op; }                 \
  template <format kind> SPRY_FN pair<kind> __h##name##2(pair<kind> a, pair<kind> b) {                         \
    return {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))};                                           \
  }                                                                                                            \
  template <format kind> SPRY_FN bool __hb##name##2(pair<kind> a, pair<kind> b) {                              \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                                         \
  }
#define SPRY_HALF_MATH(name) SPRY_HALF_1(h##name, h2##name, ::name##f(a))

SPRY_HALF_ARITHMETIC(__hadd, +) SPRY_HALF_ARITHMETIC(__hsub, -)
SPRY_HALF_ARITHMETIC(__hmul, *) SPRY_HALF_ARITHMETIC(__hdiv, /)
SPRY_HALF_COMPARISON(eq, a == b) SPRY_HALF_COMPARISON(ne, a < b || a > b) SPRY_HALF_COMPARISON(lt, a < b)
SPRY_HALF_COMPARISON(le, a <= b) SPRY_HALF_COMPARISON(gt, a > b) SPRY_HALF_COMPARISON(ge, a >= b)
SPRY_HALF_MATH(sqrt) SPRY_HALF_MATH(rsqrt) SPRY_HALF_MATH(floor) SPRY_HALF_MATH(ceil) SPRY_HALF_MATH(trunc)
SPRY_HALF_MATH(rint) SPRY_HALF_MATH(exp) SPRY_HALF_MATH(exp2) SPRY_HALF_MATH(exp10) SPRY_HALF_MATH(log)
SPRY_HALF_MATH(log2) SPRY_HALF_MATH(log10) SPRY_HALF_MATH(sin) SPRY_HALF_MATH(cos) SPRY_HALF_MATH(tanh)
SPRY_HALF_1(hrcp, h2rcp, 1 / float(a))
SPRY_HALF_1(__hneg, __hneg2, -float(a))
SPRY_HALF_1(__habs, __habs2, ::fabsf(a))
SPRY_HALF_2(__hmax, __hmax2, ::fmaxf(a, b))
SPRY_HALF_2(__hmin, __hmin2, ::fminf(a, b))

template <format kind> SPRY_FN bool __hisnan(number<kind> a) { return a != a; }
template <format kind> SPRY_FN int __hisinf(number<kind> a) { return ::isinf(float(a)) ? int(a.sign()) : 0; }
template <format kind> SPRY_FN pair<kind> __h2div(pair<kind> a, pair<kind> b) { return a / b; }
template <format kind> SPRY_FN pair<kind> operator-(pair<kind> a) { return __hneg2(a); }

// A float holds the product, but may round the sum.
template <format kind> SPRY_FN number<kind> __hfma(number<kind> a, number<kind> b, number<kind> c) {
  return double(float(a)) * float(b) + float(c);
}
template <format kind> SPRY_FN pair<kind> __hfma2(pair<kind> a, pair<kind> b, pair<kind> c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

template <format kind> SPRY_FN float __low2float(pair<kind> a) { return a.x; }
template <format kind> SPRY_FN float __high2float(pair<kind> a) { return a.y; }
template <format kind> SPRY_FN pair<kind> __lowhigh2highlow(pair<kind> a) { return {a.y, a.x}; }

template <format kind> SPRY_FN pair<kind> atomicAdd(pair<kind> *address, pair<kind> value) {
  return {::atomicAdd(&address->x, value.x), ::atomicAdd(&address->y, value.y)};
}

}  // namespace spry::sixteen

using __half2 = spry::sixteen::pair<spry::sixteen::binary16>;
using __nv_bfloat162 = spry::sixteen::pair<spry::sixteen::brain>;
using half2 = __half2;

#define SPRY_HALF_PAIRS(One, Two, one)                                              \
  template <class = void> SPRY_FN Two make_##one##2(One x, One y) { return {x, y}; } \
  template <class = void> SPRY_FN Two __halves2##one##2(One x, One y) { return {x, y}; } \
  template <class = void> SPRY_FN Two __##one##2##one##2(One x) { return {x, x}; } \
  template <class = void> SPRY_FN Two __float2##one##2_rn(float x) { return {x, x}; } \
  template <class = void> SPRY_FN Two __floats2##one##2_rn(float x, float y) { return {x, y}; } \
  template <class = void> SPRY_FN Two __float22##one##2_rn(float2 a) { return {a.x, a.y}; } \
  template <class = void> SPRY_FN float2 __##one##22float2(Two a) { return make_float2(a.x, a.y); } \
  template <class = void> SPRY_FN One __low2##one(Two a) { return a.x; } \
  template <class = void> SPRY_FN One __high2##one(Two a) { return a.y; } \
  template <class = void> SPRY_FN One __double2##one(double x) { return x; } \
  template <class = void> SPRY_FN One __int2##one##_rn(int x) { return x; } \
  template <class = void> SPRY_FN int __##one##2int_rn(One x) { return spry::saturate<int>(rintf(x)); } \
  template <class = void> SPRY_FN int __##one##2int_rz(One x) { return spry::saturate<int>(float(x)); } 
SPRY_HALF_PAIRS(float16, __half2, half)
SPRY_HALF_PAIRS(bfloat16, __nv_bfloat162, bfloat16)
