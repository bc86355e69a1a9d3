//! Every array operation: its name, its parameters, its dtype rule and its sentence of documentation.
//!
//! `ufuncs.rs` and `ffi/array` expand this table. `make header` reads it as text, and writes the C header, the C++ and
//! Go wrappers, the tests' binding and the reference page. So each entry starts on a line of its own, and a comment
//! `// # Title` begins a group, whose example is `c-tests/abi/arrays/examples/TITLE.cpp`.
//!
//! An elementwise function has a rule and texts, which `ufunc.rs` explains. Any other operation names the kind of each
//! parameter, which is a type of `ffi/array/kinds.rs`, and the function that does the work. A kind in brackets is a
//! list, which C passes as a pointer and a count. Its result is `array`, `arrays`, `nothing`, or the names of several.

macro_rules! with_operations {
    ($expand:ident) => { $expand! {
    elementwise {
        // # Arithmetic
        /// Adds. Integers wrap.
        add(x1, x2) -> Promoted {
            Bool => "y = x1 || x2", Signed | Unsigned => "y = U(x1) + U(x2)", Float | Complex => "y = x1 + x2",
        }
        /// Subtracts `x2` from `x1`.
        subtract(x1, x2) -> Promoted { Signed | Unsigned => "y = U(x1) - U(x2)", Float | Complex => "y = x1 - x2" }
        /// Multiplies.
        multiply(x1, x2) -> Promoted {
            Bool => "y = x1 && x2", Signed | Unsigned => "y = U(x1) * U(x2)", Float | Complex => "y = x1 * x2",
        }
        /// Divides `x1` by `x2`.
        divide(x1, x2) -> Fractional { Float | Complex => "y = x1 / x2" }
        /// Divides and rounds down. An integer divided by 0 gives 0.
        floor_divide(x1, x2) -> Promoted {
            Signed => "y = x2 == 0 ? U(0) : x2 == -1 ? -U(x1) : U(x1 / x2 - (x1 % x2 != 0 && (x1 < 0) != (x2 < 0)))",
            Unsigned => "y = x2 == 0 ? 0 : x1 / x2",
            Float => include_str!("text/floor_divide.hpp"),
        }
        /// Gives what `floor_divide` leaves, with the sign of `x2`. An integer divided by 0 leaves 0.
        remainder(x1, x2) -> Promoted {
            Signed => "const T rest = x2 == 0 || x2 == -1 ? 0 : x1 % x2;
                       y = rest != 0 && (rest < 0) != (x2 < 0) ? rest + x2 : rest",
            Unsigned => "y = x2 == 0 ? 0 : x1 % x2",
            Float => "const T rest = fmod(x1, x2);
                      y = rest == 0 ? copysign(T(0), x2) : (rest < 0) != (x2 < 0) ? rest + x2 : rest",
        }
        /// Negates.
        negative(x) -> Promoted { Signed | Unsigned => "y = -U(x1)", Float | Complex => "y = -x1" }
        /// Copies.
        positive(x) -> Promoted { Signed | Unsigned | Float | Complex => "y = in1" }
        /// Gives the absolute value.
        abs(x) -> Real {
            Bool | Unsigned => "y = x1", Signed => "y = x1 < 0 ? -U(x1) : U(x1)", Float | Complex => "y = abs(x1)",
        }
        /// Gives -1, 0 or 1, or a complex number's direction.
        sign(x) -> Promoted {
            Signed | Unsigned => "y = (x1 > 0) - (x1 < 0)",
            Float => "y = x1 != x1 ? x1 : T((x1 > 0) - (x1 < 0))",
            Complex => include_str!("text/complex_sign.hpp"),
        }
        /// Gives `x * x`.
        square(x) -> Promoted { Signed | Unsigned => "y = U(x1) * U(x1)", Float | Complex => "y = x1 * x1" }
        /// Gives `1 / x`.
        reciprocal(x) -> Promoted { Float | Complex => "y = T(1) / x1" }
        /// Gives the greater of the two, or NaN if either is.
        maximum(x1, x2) -> Promoted { Bool | Signed | Unsigned | Float => "y = x1 > x2 || x1 != x1 ? x1 : x2" }
        /// Gives the lesser of the two, or NaN if either is.
        minimum(x1, x2) -> Promoted { Bool | Signed | Unsigned | Float => "y = x1 < x2 || x1 != x1 ? x1 : x2" }
        /// Rounds up.
        ceil(x) -> Promoted { Bool | Signed | Unsigned => "y = x1", Float => "y = ceil(x1)" }
        /// Rounds down.
        floor(x) -> Promoted { Bool | Signed | Unsigned => "y = x1", Float => "y = floor(x1)" }
        /// Rounds toward zero.
        trunc(x) -> Promoted { Bool | Signed | Unsigned => "y = x1", Float => "y = trunc(x1)" }
        /// Rounds to the nearest whole number, and a half to the even one.
        round(x) -> Promoted { Signed | Unsigned => "y = x1", Float | Complex => "y = rint(x1)" }
        /// Gives the real part, as a copy.
        real(x) -> Real { Bool | Signed | Unsigned | Float => "y = in1", Complex => "y = x1.real()" }
        /// Gives the imaginary part, as a copy.
        imag(x) -> Real { Bool | Signed | Unsigned | Float => "y = 0", Complex => "y = x1.imag()" }
        /// Gives the complex conjugate.
        conj(x) -> Promoted { Signed | Unsigned | Float => "y = in1", Complex => "y = conj(x1)" }

        // # Mathematics
        /// Gives the square root.
        sqrt(x) -> Inexact { Float | Complex => "y = sqrt(x1)" }
        /// Gives e to the power `x`.
        exp(x) -> Inexact { Float | Complex => "y = exp(x1)" }
        /// Gives `exp(x) - 1`, accurately near 0.
        expm1(x) -> Inexact { Float | Complex => "y = expm1(x1)" }
        /// Gives the natural logarithm.
        log(x) -> Inexact { Float | Complex => "y = log(x1)" }
        /// Gives `log(1 + x)`, accurately near 0.
        log1p(x) -> Inexact { Float | Complex => "y = log1p(x1)" }
        /// Gives the logarithm to base 2.
        log2(x) -> Inexact { Float | Complex => "y = log2(x1)" }
        /// Gives the logarithm to base 10.
        log10(x) -> Inexact { Float | Complex => "y = log10(x1)" }
        /// Gives `log(exp(x1) + exp(x2))` without overflow.
        logaddexp(x1, x2) -> Inexact {
            Float => "const T gap = x1 == x2 ? T(0) : -fabs(x1 - x2); y = (x1 > x2 ? x1 : x2) + log1p(exp(gap))",
        }
        /// Gives the sine.
        sin(x) -> Inexact { Float | Complex => "y = sin(x1)" }
        /// Gives the cosine.
        cos(x) -> Inexact { Float | Complex => "y = cos(x1)" }
        /// Gives the tangent.
        tan(x) -> Inexact { Float | Complex => "y = tan(x1)" }
        /// Gives the inverse sine.
        asin(x) -> Inexact { Float | Complex => "y = asin(x1)" }
        /// Gives the inverse cosine.
        acos(x) -> Inexact { Float | Complex => "y = acos(x1)" }
        /// Gives the inverse tangent.
        atan(x) -> Inexact { Float | Complex => "y = atan(x1)" }
        /// Gives the angle of the point whose ordinate is `x1` and whose abscissa is `x2`.
        atan2(x1, x2) -> Inexact { Float => "y = atan2(x1, x2)" }
        /// Gives the hyperbolic sine.
        sinh(x) -> Inexact { Float | Complex => "y = sinh(x1)" }
        /// Gives the hyperbolic cosine.
        cosh(x) -> Inexact { Float | Complex => "y = cosh(x1)" }
        /// Gives the hyperbolic tangent.
        tanh(x) -> Inexact { Float | Complex => "y = tanh(x1)" }
        /// Gives the inverse hyperbolic sine.
        asinh(x) -> Inexact { Float | Complex => "y = asinh(x1)" }
        /// Gives the inverse hyperbolic cosine.
        acosh(x) -> Inexact { Float | Complex => "y = acosh(x1)" }
        /// Gives the inverse hyperbolic tangent.
        atanh(x) -> Inexact { Float | Complex => "y = atanh(x1)" }
        /// Gives `sqrt(x1 * x1 + x2 * x2)` without overflow.
        hypot(x1, x2) -> Inexact { Float => include_str!("text/hypot.hpp") }
        /// Gives `x1` with the sign of `x2`.
        copysign(x1, x2) -> Inexact { Float => "y = copysign(D(in1), D(in2))" }
        /// Gives the float next to `x1` in the direction of `x2`.
        nextafter(x1, x2) -> Inexact { Float => "y = nextafter(D(in1), D(in2))" }
        /// Gives a complex number's angle, in radians.
        angle(x) -> InexactReal { Float => "y = atan2(T(0), x1)", Complex => "y = arg(x1)" }
        /// Gives `sin(pi * x) / (pi * x)`, and 1 at 0.
        sinc(x) -> Fractional {
            Float | Complex => "const T turn = x1 * T(M_PI), ratio = sin(turn) / turn; y = x1 == T(0) ? T(1) : ratio",
        }
        /// Gives the error function.
        erf(x) -> Fractional { Float => "y = erf(x1)" }
        /// Gives the logistic function, `1 / (1 + exp(-x))`.
        expit(x) -> Fractional { Float => "y = 1 / (1 + exp(-x1))" }

        // # Logic
        /// Tells whether the two are equal.
        equal(x1, x2) -> Predicate { Bool | Signed | Unsigned | Float | Complex => "y = x1 == x2" }
        /// Tells whether the two differ.
        not_equal(x1, x2) -> Predicate { Bool | Signed | Unsigned | Float | Complex => "y = x1 != x2" }
        /// Tells whether `x1 < x2`.
        less(x1, x2) -> Predicate { Bool | Signed | Unsigned | Float => "y = x1 < x2" }
        /// Tells whether `x1 <= x2`.
        less_equal(x1, x2) -> Predicate { Bool | Signed | Unsigned | Float => "y = x1 <= x2" }
        /// Tells whether `x1 > x2`.
        greater(x1, x2) -> Predicate { Bool | Signed | Unsigned | Float => "y = x1 > x2" }
        /// Tells whether `x1 >= x2`.
        greater_equal(x1, x2) -> Predicate { Bool | Signed | Unsigned | Float => "y = x1 >= x2" }
        /// Tells whether a number is neither infinite nor NaN.
        isfinite(x) -> Predicate { Bool | Signed | Unsigned => "y = true", Float | Complex => "y = isfinite(x1)" }
        /// Tells whether a number is infinite.
        isinf(x) -> Predicate { Bool | Signed | Unsigned => "y = false", Float | Complex => "y = isinf(x1)" }
        /// Tells whether a number is NaN.
        isnan(x) -> Predicate { Bool | Signed | Unsigned => "y = false", Float | Complex => "y = isnan(x1)" }
        /// Tells whether the sign bit is set, as that of -0.0 is.
        signbit(x) -> Predicate { Bool | Signed | Unsigned => "y = x1 < 0", Float => "y = signbit(D(in1))" }
        /// Tells whether both are true.
        logical_and(x1, x2) -> Logical { Bool => "y = x1 && x2" }
        /// Tells whether either is true.
        logical_or(x1, x2) -> Logical { Bool => "y = x1 || x2" }
        /// Tells whether just one is true.
        logical_xor(x1, x2) -> Logical { Bool => "y = x1 != x2" }
        /// Tells whether `x` is false.
        logical_not(x) -> Logical { Bool => "y = !x1" }
        /// Gives the bits that both have.
        bitwise_and(x1, x2) -> Promoted { Bool | Signed | Unsigned => "y = x1 & x2" }
        /// Gives the bits that either has.
        bitwise_or(x1, x2) -> Promoted { Bool | Signed | Unsigned => "y = x1 | x2" }
        /// Gives the bits that just one has.
        bitwise_xor(x1, x2) -> Promoted { Bool | Signed | Unsigned => "y = x1 ^ x2" }
        /// Inverts every bit.
        bitwise_invert(x) -> Promoted { Bool => "y = !x1", Signed | Unsigned => "y = ~x1" }
        /// Shifts `x1` left by `x2` bits. A count outside the dtype's width shifts all bits out.
        bitwise_left_shift(x1, x2) -> Promoted { Signed | Unsigned => "y = U(x2) < 8 * sizeof(T) ? U(x1) << x2 : 0" }
        /// Shifts `x1` right by `x2` bits, keeping its sign. A count outside the dtype's width shifts all bits out.
        bitwise_right_shift(x1, x2) -> Promoted {
            Signed | Unsigned => "y = U(x2) < 8 * sizeof(T) ? T(x1 >> x2) : T(x1 < 0 ? -1 : 0)",
        }
    }
    others {
        // # Arithmetic
        /// Raises `x1` to the power `x2`, in the promoted dtype. A negative scalar power of an integer is refused, and
        /// one from an array is rounded toward zero.
        pow(x1: operand, x2: operand) -> array = arithmetic::pow;
        /// Limits `x` to the bounds that are given, in the promoted dtype. A NaN in any of the three gives NaN.
        clip(x: operand, min: maybe_operand = None, max: maybe_operand = None) -> array = arithmetic::clip;

        // # Logic
        /// Takes `x1` where the condition holds and `x2` elsewhere, in the dtype that those two promote to.
        where(condition: operand, x1: operand, x2: operand) -> array = arithmetic::choose;

        // # Creation
        /// Makes an array with undefined contents. The default dtype is float64.
        empty(shape: [ints], dtype: maybe_dtype = None) -> array = creation::empty;
        /// Makes an array of zeros. The default dtype is float64.
        zeros(shape: [ints], dtype: maybe_dtype = None) -> array = creation::zeros;
        /// Makes an array of ones. The default dtype is float64.
        ones(shape: [ints], dtype: maybe_dtype = None) -> array = creation::ones;
        /// Makes an array filled with a value. The default dtype is bool, int64, float64 or complex128, by its kind.
        full(shape: [ints], fill_value: operand, dtype: maybe_dtype = None) -> array = creation::full;
        /// Does what `empty` does, with the shape and by default the dtype of `x`.
        empty_like(x: array, dtype: maybe_dtype = None) -> array = creation::empty_like;
        /// Does what `zeros` does, with the shape and by default the dtype of `x`.
        zeros_like(x: array, dtype: maybe_dtype = None) -> array = creation::zeros_like;
        /// Does what `ones` does, with the shape and by default the dtype of `x`.
        ones_like(x: array, dtype: maybe_dtype = None) -> array = creation::ones_like;
        /// Does what `full` does, with the shape and by default the dtype of `x`.
        full_like(x: array, fill_value: operand, dtype: maybe_dtype = None) -> array = creation::full_like;
        /// Counts from `start` up to `stop`, or from 0 up to `start`. All three are plain numbers. The default dtype is
        /// int64, or float64 if one of them is a float.
        arange(start: operand, stop: maybe_operand = None, step: maybe_operand = None, dtype: maybe_dtype = None)
            -> array = creation::arange;
        /// Makes `num` evenly spaced values between two plain numbers. The default dtype is float64 or complex128.
        linspace(start: operand, stop: operand, num: int, dtype: maybe_dtype = None, endpoint: flag = true)
            -> array = creation::linspace;
        /// Makes a matrix with ones on the diagonal `k`, which counts upward. The default dtype is float64.
        eye(n_rows: int, n_cols: maybe_int = None, k: int = 0, dtype: maybe_dtype = None) -> array = creation::eye;
        /// Copies matrices with zeros above the diagonal `k`.
        tril(x: array, k: int = 0) -> array = creation::tril;
        /// Copies matrices with zeros below the diagonal `k`.
        triu(x: array, k: int = 0) -> array = creation::triu;
        /// Makes a grid of coordinates from each vector. `indexing` is "xy" or "ij".
        meshgrid(arrays: [arrays], indexing: word = "xy") -> arrays = creation::meshgrid;

        // # Assignment
        /// Copies into C order.
        copy(x: array) -> array = assignment::copy;
        /// Converts to a dtype, as `spry_cast` does. Without `copy`, an array that has the dtype is viewed.
        astype(x: array, dtype: dtype, copy: flag = true) -> array = assignment::astype;
        /// Writes a value, which broadcasts and is converted as by `astype`, to an array or a view of one.
        assign(x: array, value: operand) -> nothing = assignment::assign;
        /// Does `x += value` or its kin in place. `operation` is "add", "subtract", "multiply", "divide",
        /// "floor_divide", "remainder", "pow", "minimum", "maximum" or a binary "bitwise_" function. The result must be
        /// of the kind of `x`.
        update(x: array, operation: word, value: operand) -> nothing = arithmetic::update;

        // # Views
        /// Gives `x[key]`. With only integers, slices, new axes and at most one ellipsis it is a view. With arrays of
        /// integers or masks it is a copy, and for a mask it waits.
        index(x: array, key: [indices]) -> array = keys::index;
        /// Gives the elements, in C order, another shape; one length may be -1. It copies if `copy` is 1, never if that
        /// is 0, and otherwise only if it must.
        reshape(x: array, shape: [ints], copy: maybe_int = None) -> array = views::reshape;
        /// Views `x` with its axes in the order given.
        permute_dims(x: array, axes: [axes]) -> array = views::permute_dims;
        /// Views `x` with its last two axes exchanged.
        matrix_transpose(x: array) -> array = views::matrix_transpose;
        /// Views `x` with some axes moved to new places, and the others in their order.
        moveaxis(x: array, source: [axes], destination: [axes]) -> array = views::moveaxis;
        /// Views `x` with new axes of length 1, at these places of the result.
        expand_dims(x: array, axis: [axes] = 0) -> array = views::expand_dims;
        /// Views `x` without some axes of length 1, or without all of them.
        squeeze(x: array, axis: [axes] = None) -> array = views::squeeze;
        /// Views `x` reversed along some axes, or along all.
        flip(x: array, axis: [axes] = None) -> array = views::flip;
        /// Views `x` stretched to a shape.
        broadcast_to(x: array, shape: [ints]) -> array = views::broadcast_to;
        /// Views each array stretched to the shape that they broadcast to.
        broadcast_arrays(arrays: [arrays]) -> arrays = views::broadcast_arrays;
        /// Views each position of an axis as an array without that axis.
        unstack(x: array, axis: int = 0) -> arrays = views::unstack;
        /// Views sliding windows of `length`, one every `hop`. `axis` counts them, and a new last axis runs along each.
        windows(x: array, length: int, hop: int = 1, axis: int = -1) -> array = views::windows;

        // # Joining
        /// Joins arrays along an axis, in the promoted dtype. With no axis, it flattens them first.
        concat(arrays: [arrays], axis: maybe_int = 0) -> array = joining::concat;
        /// Joins arrays of one shape along a new axis, in the promoted dtype.
        stack(arrays: [arrays], axis: int = 0) -> array = joining::stack;
        /// Rotates the elements along axes, or else in C order. One shift may serve several axes.
        roll(x: array, shift: [ints], axis: [axes] = None) -> array = joining::roll;
        /// Repeats the whole array along each axis.
        tile(x: array, repetitions: [ints]) -> array = joining::tile;
        /// Repeats each element along an axis, or else in C order. If `repeats` is an array it waits.
        repeat(x: array, repeats: operand, axis: maybe_int = None) -> array = select::repeat;
        /// Does what `repeat` does without waiting. The axis gets `capacity` places, and those past `count` repeat its
        /// last element.
        repeat_padded(x: array, repeats: array, capacity: int, axis: maybe_int = None)
            -> (values, count) = select::repeat_padded;
        /// Adds elements at the edges. `pad_width` is one width, a pair for before and after, or a pair for each axis.
        /// `mode` is "constant", "edge", "reflect", "symmetric" or "wrap". The default constant is 0.
        pad(x: array, pad_width: [ints], mode: word = "constant", constant_values: maybe_operand = None)
            -> array = pad::pad;

        // # Reductions
        /// Sums. By default, integers and bools are summed as int64 or uint64.
        sum(x: array, axis: [axes] = None, keepdims: flag = false, dtype: maybe_dtype = None) -> array = reduce::sum;
        /// Multiplies, in the dtype that `sum` would take.
        prod(x: array, axis: [axes] = None, keepdims: flag = false, dtype: maybe_dtype = None) -> array = reduce::prod;
        /// Gives the mean, which is float64 for integers.
        mean(x: array, axis: [axes] = None, keepdims: flag = false) -> array = reduce::mean;
        /// Gives the variance, dividing by the count less `correction`. It is real, and float64 for integers.
        var(x: array, axis: [axes] = None, keepdims: flag = false, correction: real = 0.0) -> array = reduce::var;
        /// Gives the square root of `var`.
        std(x: array, axis: [axes] = None, keepdims: flag = false, correction: real = 0.0) -> array = reduce::std;
        /// Gives the least element, or NaN if there is one. An empty axis is refused.
        min(x: array, axis: [axes] = None, keepdims: flag = false) -> array = reduce::min;
        /// Gives the greatest element, or NaN if there is one. An empty axis is refused.
        max(x: array, axis: [axes] = None, keepdims: flag = false) -> array = reduce::max;
        /// Gives the position of the first NaN, or else of the first least element, as int64.
        argmin(x: array, axis: maybe_int = None, keepdims: flag = false) -> array = reduce::argmin;
        /// Gives the position of the first NaN, or else of the first greatest element, as int64.
        argmax(x: array, axis: maybe_int = None, keepdims: flag = false) -> array = reduce::argmax;
        /// Tells whether no element is 0.
        all(x: array, axis: [axes] = None, keepdims: flag = false) -> array = reduce::all;
        /// Tells whether some element is not 0.
        any(x: array, axis: [axes] = None, keepdims: flag = false) -> array = reduce::any;
        /// Counts the elements that are not 0, as int64.
        count_nonzero(x: array, axis: [axes] = None, keepdims: flag = false) -> array = reduce::count_nonzero;
        /// Gives `exp(x) / sum(exp(x))` without overflow. It is float64 for integers.
        softmax(x: array, axis: [axes] = None) -> array = softmax::softmax;
        /// Gives the logarithm of `softmax`, without underflow.
        log_softmax(x: array, axis: [axes] = None) -> array = softmax::log_softmax;
        /// Gives `log(sum(exp(x)))` without overflow. It is float64 for integers.
        logsumexp(x: array, axis: [axes] = None, keepdims: flag = false) -> array = softmax::logsumexp;

        // # Transforms
        /// Transforms one axis, cut or padded with zeros to `n`. `norm` is "backward", "ortho" or "forward". In all the
        /// transforms, 16-bit floats count as float32 and integers as float64.
        fft(x: array, n: maybe_int = None, axis: int = -1, norm: word = "backward") -> array = fft::fft;
        /// Inverts `fft`.
        ifft(x: array, n: maybe_int = None, axis: int = -1, norm: word = "backward") -> array = fft::ifft;
        /// Transforms real data, and gives `n / 2 + 1` bins.
        rfft(x: array, n: maybe_int = None, axis: int = -1, norm: word = "backward") -> array = fft::rfft;
        /// Inverts `rfft`. `n` is the result's length, by default `2 * (bins - 1)`.
        irfft(x: array, n: maybe_int = None, axis: int = -1, norm: word = "backward") -> array = fft::irfft;
        /// Transforms one half of a signal with Hermitian symmetry, and gives `n` real bins.
        hfft(x: array, n: maybe_int = None, axis: int = -1, norm: word = "backward") -> array = fft::hfft;
        /// Inverts `hfft`.
        ihfft(x: array, n: maybe_int = None, axis: int = -1, norm: word = "backward") -> array = fft::ihfft;
        /// Transforms several axes, cut or padded to the lengths `s`, where -1 keeps a length. With no axes, it takes
        /// the last as many as `s` has, or else all.
        fftn(x: array, s: [ints] = None, axes: [axes] = None, norm: word = "backward") -> array = fft::fftn;
        /// Inverts `fftn`.
        ifftn(x: array, s: [ints] = None, axes: [axes] = None, norm: word = "backward") -> array = fft::ifftn;
        /// Transforms several axes of real data, and halves the last of them.
        rfftn(x: array, s: [ints] = None, axes: [axes] = None, norm: word = "backward") -> array = fft::rfftn;
        /// Inverts `rfftn`. `s` has the result's lengths.
        irfftn(x: array, s: [ints] = None, axes: [axes] = None, norm: word = "backward") -> array = fft::irfftn;
        /// Gives the frequency of each bin of `fft`, for samples that are `d` apart. The default dtype is float64.
        fftfreq(n: int, d: real = 1.0, dtype: maybe_dtype = None) -> array = fft::fftfreq;
        /// Gives the frequency of each bin of `rfft`. The default dtype is float64.
        rfftfreq(n: int, d: real = 1.0, dtype: maybe_dtype = None) -> array = fft::rfftfreq;
        /// Rolls the bin of frequency 0 to the middle.
        fftshift(x: array, axes: [axes] = None) -> array = fft::fftshift;
        /// Inverts `fftshift`.
        ifftshift(x: array, axes: [axes] = None) -> array = fft::ifftshift;

        // # Products
        /// Multiplies matrices, or stacks of them that broadcast. A vector counts as a row on the left and as a column
        /// on the right. 16-bit floats are summed in float32.
        matmul(x1: array, x2: array) -> array = product::matmul;
        /// Sums `conj(x1) * x2` along an axis. The other axes broadcast.
        vecdot(x1: array, x2: array, axis: int = -1) -> array = product::vecdot;
        /// Sums products over pairs of axes. `axes` is how many of the last of `x1` go with the first of `x2`, or else
        /// lists those of `x1` and then those of `x2`.
        tensordot(x1: array, x2: array, axes: [axes] = 2) -> array = product::tensordot;
        /// Multiplies each element of `x1` by each of `x2`, which gives a matrix.
        outer(x1: array, x2: array) -> array = product::outer;

        // # Matrices
        /// Solves `x1 @ x = x2`, where `x2` is one vector or has matrices. A matrix with a pivot of 0 gives all NaN.
        /// Here and in the other factorisations, 16-bit floats count as float32 and integers as float64.
        solve(x1: array, x2: array) -> array = linalg::solve;
        /// Inverts matrices, as `solve` would.
        inv(x: array) -> array = linalg::inv;
        /// Gives determinants.
        det(x: array) -> array = linalg::det;
        /// Gives each determinant's sign and the logarithm of its magnitude, which are 0 and minus infinity for 0.
        slogdet(x: array) -> (sign, logabsdet) = linalg::slogdet;
        /// Gives the lower factor from the lower triangle, or the upper from the upper. A matrix that is not positive
        /// definite gives all NaN.
        cholesky(x: array, upper: flag = false) -> array = linalg::cholesky;
        /// Factorises into orthonormal columns and an upper triangle. `mode` is "reduced" or "complete".
        qr(x: array, mode: word = "reduced") -> (Q, R) = linalg::qr;
        /// Gives a Hermitian matrix's eigenvalues, from the least, and its eigenvectors as columns. It reads the lower
        /// triangle, and gives all NaN if that is not finite.
        eigh(x: array) -> (eigenvalues, eigenvectors) = linalg::eigh;
        /// Gives the eigenvalues of `eigh` alone.
        eigvalsh(x: array) -> array = linalg::eigvalsh;
        /// Gives the singular value decomposition, from the greatest value. A matrix that is not finite gives all NaN.
        svd(x: array, full_matrices: flag = true) -> (U, S, Vh) = linalg::svd;
        /// Gives the singular values alone.
        svdvals(x: array) -> array = linalg::svdvals;
        /// Gives the pseudo-inverse. Singular values of at most `rtol` times the greatest count as 0. By default that
        /// is the dtype's epsilon times the longer side.
        pinv(x: array, rtol: maybe_operand = None) -> array = linalg::pinv;
        /// Counts the singular values that `pinv` would keep.
        matrix_rank(x: array, rtol: maybe_operand = None) -> array = linalg::matrix_rank;
        /// Raises square matrices to a whole power, which may be negative.
        matrix_power(x: array, n: int) -> array = linalg::matrix_power;
        /// Gives each matrix's norm. `ord` is "fro", "nuc", "1", "-1", "2", "-2", "inf" or "-inf".
        matrix_norm(x: array, keepdims: flag = false, ord: word = "fro") -> array = linalg::matrix_norm;
        /// Gives the norm of the order `ord`, which may be infinite, over some axes or all.
        vector_norm(x: array, axis: [axes] = None, keepdims: flag = false, ord: real = 2.0)
            -> array = linalg::vector_norm;
        /// Views each matrix's diagonal `offset`, which counts upward.
        diagonal(x: array, offset: int = 0) -> array = linalg::diagonal;
        /// Sums each matrix's diagonal `offset`, as `sum` would.
        trace(x: array, offset: int = 0, dtype: maybe_dtype = None) -> array = linalg::trace;
        /// Gives the cross products of vectors of 3 along an axis.
        cross(x1: array, x2: array, axis: int = -1) -> array = linalg::cross;

        // # Scans
        /// Gives running sums, in the dtype that `sum` would take. A vector needs no axis. `include_initial` puts a 0
        /// first.
        cumulative_sum(x: array, axis: maybe_int = None, dtype: maybe_dtype = None, include_initial: flag = false)
            -> array = scan::cumulative_sum;
        /// Gives running products, as `cumulative_sum` gives sums.
        cumulative_prod(x: array, axis: maybe_int = None, dtype: maybe_dtype = None, include_initial: flag = false)
            -> array = scan::cumulative_prod;
        /// Takes each element from the next, `n` times over, once `prepend` and `append` are joined on.
        diff(x: array, axis: int = -1, n: int = 1, prepend: maybe_operand = None, append: maybe_operand = None)
            -> array = scan::diff;

        // # Order
        /// Sorts along an axis of fewer than 2^32 elements. NaN is the greatest, -0.0 is less than 0.0, and complex
        /// numbers go by their real parts first.
        sort(x: array, axis: int = -1, descending: flag = false, stable: flag = true) -> array = sort::sort;
        /// Gives the positions that would sort `x`, as int64. Equal elements always keep their order.
        argsort(x: array, axis: int = -1, descending: flag = false, stable: flag = true) -> array = sort::argsort;
        /// Gives the first `k` elements that a stable sort would, from the greatest or from the least, and their
        /// positions.
        top_k(x: array, k: int, axis: int = -1, largest: flag = true) -> (values, indices) = sort::top_k;
        /// Gives the median, or NaN if there is one. It is float64 for integers.
        median(x: array, axis: [axes] = None, keepdims: flag = false) -> array = quantile::median;
        /// Gives the quantiles `q`, from 0 to 1, whose axes come first in the result. `method` is "linear", "lower",
        /// "higher", "nearest" or "midpoint".
        quantile(x: array, q: operand, axis: [axes] = None, keepdims: flag = false, method: word = "linear")
            -> array = quantile::quantile;
        /// Gives the places at which `x2` would go into the sorted rows of `x1`, as int64. `side` is "left" or "right".
        /// `sorter` has the positions that sort `x1`, if it is not sorted.
        searchsorted(x1: array, x2: operand, side: word = "left", sorter: maybe_array = None)
            -> array = search::searchsorted;
        /// Gives the distinct elements, from the least. Every NaN is distinct. It waits, as the next three do.
        unique_values(x: array) -> array = unique::unique_values;
        /// Gives the distinct elements, and how often each occurs.
        unique_counts(x: array) -> (values, counts) = unique::unique_counts;
        /// Gives the distinct elements, and the place among them of each element.
        unique_inverse(x: array) -> (values, inverse_indices) = unique::unique_inverse;
        /// Gives all that the others do, and where in C order each distinct element first occurs.
        unique_all(x: array) -> (values, indices, inverse_indices, counts) = unique::unique_all;
        /// Does what `unique_all` does without waiting. The vectors have `capacity` places, with 0 in those past
        /// `count`.
        unique_padded(x: array, capacity: int)
            -> (values, indices, inverse_indices, counts, count) = unique::unique_padded;

        // # Indexing
        /// Picks positions along an axis, or else in C order. For an index that is out of range, `mode` is "raise",
        /// "clip" or "wrap". With "clip", a negative index picks the first element.
        take(x: array, indices: array, axis: maybe_int = None, mode: word = "raise") -> array = gather::take;
        /// Picks positions from each line along an axis. `indices` has the rank of `x`, and the other axes broadcast.
        take_along_axis(x: array, indices: array, axis: int = -1, mode: word = "raise")
            -> array = gather::take_along_axis;
        /// Does `x[key] = value`, where the last of equal indices wins. With the `operation` "add", "minimum" or
        /// "maximum", every value counts. `mode` is as in `take`. It waits for a mask, unless that is the key's only
        /// array and the value has none of its axes.
        scatter(x: array, key: [indices], value: operand, operation: word = "assign", mode: word = "raise")
            -> nothing = keys::scatter;
        /// Gives the elements where the condition holds, in C order. It waits.
        extract(condition: array, x: array) -> array = select::extract;
        /// Does what `extract` does without waiting. The values have `capacity` places, with 0 in those past `count`.
        extract_padded(condition: array, x: array, capacity: int) -> (values, count) = select::extract_padded;
        /// Gives, for each axis, the positions of the elements that are not 0. It waits.
        nonzero(x: array) -> arrays = select::nonzero;
        /// Does what `nonzero` does without waiting. Each axis has a row of `capacity` places, with 0 in those past
        /// `count`.
        nonzero_padded(x: array, capacity: int) -> (indices, count) = select::nonzero_padded;
        /// Counts each value from 0 up, as int64, or sums its weights in double precision. It waits for the greatest,
        /// unless `minlength` covers the dtype or there is a `length`, outside which values are left out.
        bincount(x: array, weights: maybe_array = None, minlength: int = 0, length: maybe_int = None)
            -> array = histogram::bincount;
        /// Counts the elements in each bin, or sums their weights. `bins` is a vector of rising edges, or how many
        /// equal bins cover `range`, by default 10. The last bin has both its edges. The default range is that of the
        /// data. If that is not finite, a plain call fails, and a function gives edges that are NaN.
        histogram(x: array, bins: maybe_operand = None, range: [reals] = None, weights: maybe_array = None)
            -> (counts, edges) = histogram::histogram;

        // # Random
        /// Makes a generator's state, which is uint64 `[seed, 0, sequence]`. Each draw advances the middle number. The
        /// sequences of one seed are independent.
        random_state(seed: operand, sequence: int = 0) -> array = random::random_state;
        /// Draws the generator's own 32-bit words, which are those of Philox4x32-10.
        random_bits(state: array, shape: [ints]) -> array = random::random_bits;
        /// Draws floats from `low` up to `high`, by default 0 and 1. The default dtype is float64.
        random_uniform(state: array, shape: [ints], low: maybe_operand = None, high: maybe_operand = None,
            dtype: maybe_dtype = None) -> array = random::random_uniform;
        /// Draws normal floats with the mean `loc` and the deviation `scale`, by default 0 and 1. The default dtype is
        /// float64.
        random_normal(state: array, shape: [ints], loc: maybe_operand = None, scale: maybe_operand = None,
            dtype: maybe_dtype = None) -> array = random::random_normal;
        /// Draws integers from `low` up to `high`, which are plain numbers. The default dtype is int64.
        random_integers(state: array, shape: [ints], low: operand, high: operand, dtype: maybe_dtype = None,
            endpoint: flag = false) -> array = random::random_integers;

        // # Signals
        /// Convolves the last one or two axes: as many as `in2` has, or else `dims`. Any others are a batch. `mode` is
        /// "full", "same" or "valid". `method` is "direct", "fft", or "auto" for the quicker.
        convolve(in1: array, in2: array, mode: word = "full", method: word = "auto", dims: maybe_int = None)
            -> array = signal::convolve;
        /// Does what `convolve` does, with `in2` reversed and conjugated.
        correlate(in1: array, in2: array, mode: word = "full", method: word = "auto", dims: maybe_int = None)
            -> array = signal::correlate;
        /// Puts `up - 1` zeros after each sample, filters with the taps `h`, and keeps one sample in `down`.
        upfirdn(h: array, x: array, up: int = 1, down: int = 1, axis: int = -1) -> array = signal::upfirdn;
        /// Changes the sample rate by `up / down`, with SciPy's low-pass filter and no delay.
        resample_poly(x: array, up: int, down: int, axis: int = 0, window: word = "kaiser(5)")
            -> array = signal::resample_poly;
        /// Filters from rest with a cascade of second-order sections, each a row `b0, b1, b2, a0, a1, a2`.
        sosfilt(sos: array, x: array, axis: int = -1) -> array = signal::sosfilt;
        /// Does what `sosfilt` does from the state `zi`, and also gives the last state. A state has an axis for the
        /// sections, and then the shape of `x` with 2 along `axis`.
        sosfilt_with_state(sos: array, x: array, zi: array, axis: int = -1) -> (y, zf) = signal::sosfilt_with_state;
        /// Filters from rest with the numerator `b` and the denominator `a`. With feedback, an order above 16 takes one
        /// thread for each line.
        lfilter(b: array, a: array, x: array, axis: int = -1) -> array = signal::lfilter;
        /// Does what `lfilter` does from the state `zi`, and also gives the last state. A state has the shape of `x`,
        /// with the filter's order along `axis`.
        lfilter_with_state(b: array, a: array, x: array, zi: array, axis: int = -1)
            -> (y, zf) = signal::lfilter_with_state;
        /// Designs a filter's taps by the window method. `cutoff` has the bands' edges, and `pass_zero` says whether
        /// the first band passes. The default dtype is float64.
        firwin(numtaps: int, cutoff: [reals], window: word = "hamming", pass_zero: flag = true, scale: flag = true,
            fs: real = 2.0, dtype: maybe_dtype = None) -> array = signal::firwin;
        /// Makes a window, which is periodic if `fftbins` says so. It is "boxcar", "triang", "bartlett", "cosine",
        /// "hann", "hamming", "blackman", "blackmanharris", "nuttall" or "flattop", or with a number "tukey(alpha)",
        /// "gaussian(std)" or "kaiser(beta)". The default dtype is float64.
        get_window(window: word, n: int, fftbins: flag = true, dtype: maybe_dtype = None) -> array = signal::get_window;
        /// Transforms overlapping segments. The result is a view, with frequency in the place of `axis` and time last.
        /// `boundary` is "zeros", "even", "constant" or "none", and `scaling` is "spectrum" or "psd".
        stft(x: array, fs: real = 1.0, window: word = "hann", nperseg: int = 256, noverlap: maybe_int = None,
            nfft: maybe_int = None, return_onesided: flag = true, boundary: word = "zeros", padded: flag = true,
            axis: int = -1, scaling: word = "spectrum") -> (f, t, Zxx) = signal::stft;
        /// Inverts `stft`. `trim` cuts off what its boundary added.
        istft(x: array, fs: real = 1.0, window: word = "hann", nperseg: maybe_int = None, noverlap: maybe_int = None,
            nfft: maybe_int = None, input_onesided: flag = true, trim: flag = true, time_axis: int = -1,
            freq_axis: int = -2, scaling: word = "spectrum") -> (t, y) = signal::istft;
        /// Estimates a power spectrum from overlapping segments. `detrend` is "constant", "linear" or "none", `scaling`
        /// is "density" or "spectrum", and `average` is "mean" or "median".
        welch(x: array, fs: real = 1.0, window: word = "hann", nperseg: int = 256, noverlap: maybe_int = None,
            nfft: maybe_int = None, detrend: word = "constant", return_onesided: flag = true, scaling: word = "density",
            axis: int = -1, average: word = "mean") -> (f, Pxx) = signal::welch;
        /// Gives the analytic signal of real data, cut or padded to `n`. Its imaginary part is the Hilbert transform.
        hilbert(x: array, n: maybe_int = None, axis: int = -1) -> array = signal::hilbert;
        /// Gives the cosine transform whose type is `kind`, 2 or 3. `norm` is as in `fft`.
        dct(x: array, kind: int = 2, n: maybe_int = None, axis: int = -1, norm: word = "backward")
            -> array = signal::dct;
        /// Inverts `dct`.
        idct(x: array, kind: int = 2, n: maybe_int = None, axis: int = -1, norm: word = "backward")
            -> array = signal::idct;
        /// Blurs with a Gaussian, or its derivative of an `order`, in the dtype of `x`. `mode` is SciPy's "reflect",
        /// "constant", "nearest", "mirror" or "wrap".
        gaussian_filter(x: array, sigma: [reals], order: [ints] = 0, mode: word = "reflect", cval: real = 0.0,
            truncate: real = 4.0, axes: [axes] = None) -> array = signal::gaussian_filter;
        /// Gives the mean of a box around each element, in the dtype of `x`. `mode` is as in `gaussian_filter`.
        uniform_filter(x: array, size: [ints] = 3, mode: word = "reflect", cval: real = 0.0, axes: [axes] = None)
            -> array = signal::uniform_filter;
    }
    } };
}
