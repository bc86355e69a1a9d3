const long long column = i % columns, row = i / columns % rows;
const long long mirror = i + ((rows - row) % rows - row) * columns + (columns - column) % columns - column;
if (mirror == i) {
  planes[i] = T(planes[i].real(), 0);
} else if (mirror > i) {
  const T sum = planes[i] + conj(planes[mirror]), mean(sum.real() / 2, sum.imag() / 2);
  planes[i] = mean;
  planes[mirror] = conj(mean);
}
