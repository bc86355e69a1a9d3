// A GPU's hypot may round up, which takes the greatest float to infinity. A far shorter side adds nothing.
const T longer = fmax(fabs(x1), fabs(x2)), length = hypot(x1, x2);
y = fmin(fabs(x1), fabs(x2)) < longer * T(0x1p-28) ? longer : length
