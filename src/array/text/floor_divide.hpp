// The quotient of x1 less its exact remainder is all but whole, so it is rounded to the nearest.
const T rest = fmod(x1, x2), near = (x1 - rest) / x2 - T(rest != 0 && (rest < 0) != (x2 < 0)), below = floor(near);
y = x2 == 0 ? x1 / x2 : near == 0 ? copysign(T(0), x1 / x2) : below + T(near - below > T(0.5))
