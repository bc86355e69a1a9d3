// An infinite part outweighs a finite one, and two of them have no direction.
const auto re = x1.real(), im = x1.imag(), length = abs(x1);
const T infinite = isinf(re) == isinf(im) ? T(NAN, NAN) : isinf(re) ? T(re > 0 ? 1 : -1, 0) : T(0, im > 0 ? 1 : -1);
y = length == 0 ? T(0) : isinf(length) ? infinite : T(re / length, im / length)
