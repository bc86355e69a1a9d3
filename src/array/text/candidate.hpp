// An element and its position. A negative position stands for no element, so that no dtype needs an extreme value.
struct Candidate {
  T value;
  long long at;
};

// As in NumPy, a NaN beats every number, and of equals the first wins.
template <bool greatest> Candidate first_best(Candidate a, Candidate b) {
  const bool a_is_nan = a.value != a.value, b_is_nan = b.value != b.value;
  const bool a_beats = a_is_nan > b_is_nan || (greatest ? a.value > b.value : a.value < b.value);
  const bool b_beats = b_is_nan > a_is_nan || (greatest ? b.value > a.value : b.value < a.value);
  return b.at < 0 || (a.at >= 0 && (a_beats || (!b_beats && a.at < b.at))) ? a : b;
}
