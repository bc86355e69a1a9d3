// Lets one kernel text serve real and complex types.
template <class... A, class = spry::math_type<1, A...>> SPRY_FN auto conj(A... x) { return (x, ...); }
