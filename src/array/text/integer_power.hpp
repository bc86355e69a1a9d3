// A negative power is rounded toward zero, which leaves only those of 1 and -1.
U power = x2 >= 0 || x1 == 1 || x1 == T(-1), factor = U(x1);
for (U rest = U(x2); rest != 0; rest >>= 1, factor = factor * factor) {
  if (rest & 1) power = power * factor;
}
y = power
