// What a scatter makes of an element and a value.
namespace spry::scatter {

enum Rule { Assign, Add, Count, Minimum, Maximum };

template <Rule rule, class T, class Values> SPRY_FN T value_of(Values values) {
  if constexpr (rule == Count) return T(1);
  else return T(values.v1);
}

// As in NumPy, a NaN wins.
template <Rule rule, class T> SPRY_FN T combined(T old, T value) {
  if constexpr (rule == Assign) return value;
  else if constexpr (rule == Minimum) return value < old || value != value ? value : old;
  else if constexpr (rule == Maximum) return value > old || value != value ? value : old;
  else return T(old + value);
}

}  // namespace spry::scatter
