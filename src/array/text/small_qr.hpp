// Householder's QR of matrix i, in place and by columns, with the signs that LAPACK gives. Q starts as the identity's
// first columns, and takes the reflections from the last to the first.
const long long rows = a.shape()[2], columns = a.shape()[1], kept = q.shape()[1], steps = min(rows, columns);
const long long matrix = i * rows * columns, basis = i * rows * kept;
T factors[32];
for (long long step = 0; step < 2 * steps; step++) {
  const long long k = step < steps ? step : 2 * steps - 1 - step, own = matrix + k * rows;
  if (step < steps) {
    const T head = a[own + k];
    double largest = 0, squares = 0;
    for (long long row = k + 1; row < rows; row++) largest = fmax(largest, double(abs(a[own + row])));
    factors[k] = T(0);
    if (largest == 0 && head == conj(head)) continue;
    largest = fmax(largest, double(abs(head)));
    for (long long row = k; row < rows; row++) squares += pow(double(abs(a[own + row])) / largest, 2.0);
    const T diagonal = T(copysign(largest * sqrt(squares), -complex<double>(head).real()));
    for (long long row = k + 1; row < rows; row++) a[own + row] = a[own + row] / (head - diagonal);
    a[own + k] = diagonal;
    factors[k] = (diagonal - head) / diagonal;
  }
  for (long long column = step < steps ? k + 1 : k; column < (step < steps ? columns : kept); column++) {
    T *target = step < steps ? a.data() + matrix + column * rows : q.data() + basis + column * rows;
    T sum = target[k];
    for (long long row = k + 1; row < rows; row++) sum += conj(a[own + row]) * target[row];
    sum *= step < steps ? conj(factors[k]) : factors[k];
    target[k] -= sum;
    for (long long row = k + 1; row < rows; row++) target[row] -= sum * a[own + row];
  }
}
