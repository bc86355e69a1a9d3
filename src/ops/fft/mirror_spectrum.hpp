const long long row = i / length, bin = i - row * length, bins = length / 2 + 1;
const T value = stored[row * bins + (bin < bins ? bin : length - bin)];
const R imaginary = bin == 0 ? R(0) : bin < bins ? value.imag() : -value.imag();
whole = T(value.real() * factor, imaginary * factor);
