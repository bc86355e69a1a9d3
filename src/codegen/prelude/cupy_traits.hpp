// The type traits that CuPy gives every kernel.
namespace cupy::type_traits {

template <bool condition, class Then, class Else> struct conditional {
  using type = Then;
};
template <class Then, class Else> struct conditional<false, Then, Else> {
  using type = Else;
};

template <bool condition, class T = void> struct enable_if : spry::only_if<condition, T> {};

template <class A, class B> struct is_same {
  static constexpr bool value = spry::same_type<A, B>;
};

}  // namespace cupy::type_traits
