//! Filters with feedback, whose state can be carried from one block of a signal to the next.

use super::convolve::Sliding;
use crate::array::arithmetic::update;
use crate::array::assignment::{assign, astype, contiguous, copy};
use crate::array::context::{Context, Value};
use crate::array::creation::full;
use crate::array::promotion::{fractional, promote, real_part, working};
use crate::array::views::{axis_to_last, expand_dims, flip, last_to_axis, reshape, span, with_length};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class, Dtype};
use crate::ops::primitive::Recurrence;
use crate::ops::{Argument, Kernel};
use crate::runtime::Buffer;

/// The cost of carrying a state grows with its square, so a longer cascade takes several passes.
const SECTIONS_PER_PASS: i64 = 4;

static FROM_SECTIONS: Builtin = Builtin::new("coefficients", "S given, S lead", "T y", &["y = T(given) / T(lead)"]);
static FROM_POLYNOMIALS: Builtin = Builtin::new(
    "coefficients",
    "raw S b, raw R a, int64 terms",
    "T y",
    &["const long long k = i % terms;
       y = (i < terms ? (k < b.size() ? T(b[k]) : T(0)) : k < a.size() ? T(a[k]) : T(0)) / T(a[0])"],
);
/// A filter of any order, with one thread for each row.
static STEP_BY_STEP: Builtin = Builtin::new(
    "lfilter",
    "raw S x, raw C factors, int64 length, int64 order",
    "raw T y, raw T state",
    &["for (long long at = i * length, first = i * order; at < (i + 1) * length; at++) {
         const T in = T(x[at]), out = factors[0] * in + state[first];
         for (long long k = 1; k <= order; k++) {
           const T held = k < order ? T(state[first + k]) : T(0);
           state[first + k - 1] = held + factors[k] * in - factors[order + 1 + k] * out;
         }
         y[at] = out;
       }"],
);

/// The dtype of the result, and that of the coefficients, which stay real if they are.
fn dtypes(coefficients: &[&Buffer], x: &Buffer, state: Option<&Buffer>) -> [Dtype; 2] {
    let dtype = working(fractional(
        coefficients.iter().copied().chain(state).fold(x.dtype, |dtype, other| promote(dtype, other.dtype)),
    ));
    [
        dtype,
        if coefficients.iter().any(|given| given.dtype.class() == Class::Complex) { dtype } else { real_part(dtype) },
    ]
}

/// A state of this shape, as it is given or at rest.
fn first_state(cx: Context, given: Option<&Buffer>, shape: &[i64], dtype: Dtype) -> Result<Buffer> {
    full(cx, shape, given.map_or(false.into(), Value::from), Some(dtype)).map_err(|error| error.within("zi"))
}

/// Filters the lines along `axis`. `state` has each line's numbers along its last axes; the result has the new ones so.
fn recur(
    cx: Context,
    filter: Recurrence,
    coefficients: &Buffer,
    x: &Buffer,
    axis: usize,
    state: &Buffer,
) -> Result<[Buffer; 2]> {
    let (result, length) = (cx.empty(state.dtype, x.layout.shape())?, x.layout.shape()[axis]);
    let (rows, out) = (&axis_to_last(x, axis)?, &axis_to_last(&result, axis)?);
    if x.layout.count() == 0 {
        return Ok([result, copy(cx, state)?]);
    }
    if filter.sections * filter.order > Recurrence::MAX_STATE {
        let (last, lines) = (copy(cx, state)?, Argument::Size(x.layout.count() / length));
        let arguments = [&arguments![rows, coefficients, length, filter.order, out, &last][..], &[lines]].concat();
        return cx.perform(&Kernel::elementwise(STEP_BY_STEP.definition()?), &arguments).map(|()| [result, last]);
    }
    let (first, last) = (contiguous(cx, state)?, cx.empty(state.dtype, state.layout.shape())?);
    cx.primitive(filter, arguments![rows, out, coefficients, &first, &last]).map(|()| [result, last])
}

/// It gives the last state only if there is a first.
fn filter_by_sections(cx: Context, sos: &Buffer, x: &Buffer, axis: i64, zi: Option<&Buffer>) -> Result<[Buffer; 2]> {
    let &[sections @ (1..), 6] = sos.layout.shape() else {
        bail!(Argument, "sos has shape {:?}; expected a row of 6 for each section", sos.layout.shape());
    };
    let (axis, [dtype, coefficient_dtype]) = (Axes::one(axis, x.layout.rank())?, dtypes(&[sos], x, zi));
    let coefficients = map!(cx, FROM_SECTIONS(sos, &span(sos, 1, 3, 4)?), coefficient_dtype, &[sections, 6])?;
    let states = first_state(cx, zi, &[&[sections], &with_length(x.layout.shape(), axis, 2)[..]].concat(), dtype)?;
    let mut result = x.clone();
    for first in (0..sections).step_by(SECTIONS_PER_PASS as usize) {
        let end = sections.min(first + SECTIONS_PER_PASS);
        // Each line gets its sections' pairs side by side.
        let state = axis_to_last(&axis_to_last(&span(&states, 0, first, end)?, 0)?, axis)?;
        let filter = Recurrence { sections: end - first, order: 2 };
        let [filtered, last] = recur(cx, filter, &span(&coefficients, 0, first, end)?, &result, axis, &state)?;
        if zi.is_some() {
            assign(cx, &state, (&last).into())?;
        }
        result = filtered;
    }
    Ok([result, states])
}

pub fn sosfilt(cx: Context, sos: &Buffer, x: &Buffer, axis: i64) -> Result<Buffer> {
    filter_by_sections(cx, sos, x, axis, None).map(|[y, _]| y)
}

pub fn sosfilt_with_state(cx: Context, sos: &Buffer, x: &Buffer, zi: &Buffer, axis: i64) -> Result<[Buffer; 2]> {
    filter_by_sections(cx, sos, x, axis, Some(zi))
}

/// It gives the last state only if there is a first.
fn filter_by_polynomials(
    cx: Context,
    [b, a]: [&Buffer; 2],
    x: &Buffer,
    axis: i64,
    zi: Option<&Buffer>,
) -> Result<(Buffer, Option<Buffer>)> {
    let as_vector = |given: &Buffer| {
        require!(
            given.layout.rank() <= 1 && given.layout.count() > 0,
            "b or a has shape {:?}; expected a vector of at least one",
            given.layout.shape()
        );
        if given.layout.rank() == 0 { expand_dims(cx, given, Axes::Listed(&[0])) } else { Ok(given.clone()) }
    };
    let (b, a, axis) = (&as_vector(b)?, &as_vector(a)?, Axes::one(axis, x.layout.rank())?);
    let (terms, length, [dtype, coefficient_dtype]) =
        (b.layout.count().max(a.layout.count()), x.layout.shape()[axis], dtypes(&[b, a], x, zi));
    let coefficients = map!(cx, FROM_POLYNOMIALS(b, a, terms), coefficient_dtype, &[2 * terms])?;
    let state_shape = with_length(x.layout.shape(), axis, terms - 1);
    let state = || first_state(cx, zi, &state_shape, dtype);
    if a.layout.count() > 1 {
        let filter = Recurrence { sections: 1, order: terms - 1 };
        let fitting = zi.filter(|zi| zi.dtype == dtype && *zi.layout.shape() == *state_shape);
        let first = fitting.cloned().map_or_else(state, Ok)?;
        let [y, last] = recur(cx, filter, &coefficients, x, axis, &axis_to_last(&first, axis)?)?;
        return Ok((y, zi.map(|_| contiguous(cx, &last_to_axis(&last, axis)?)).transpose()?));
    }

    // Without feedback, a state is what the earlier blocks add to the next outputs.
    let taps = flip(cx, &reshape(cx, &span(&coefficients, 0, 0, terms)?, &[terms], None)?, Axes::All)?;
    let convolved = |outputs: i64| Sliding::plain(axis, outputs, terms - 1).run(cx, x, &taps, dtype);
    match zi {
        None => Ok((convolved(length)?, None)),
        Some(_) if length == 0 => Ok((astype(cx, x, dtype, true)?, Some(state()?))),
        Some(_) => {
            let whole = convolved(length + terms - 1)?;
            update(cx, &span(&whole, axis, 0, terms - 1)?, "add", (&state()?).into())?;
            Ok((copy(cx, &span(&whole, axis, 0, length)?)?, Some(copy(cx, &span(&whole, axis, length, i64::MAX)?)?)))
        }
    }
}

pub fn lfilter(cx: Context, b: &Buffer, a: &Buffer, x: &Buffer, axis: i64) -> Result<Buffer> {
    filter_by_polynomials(cx, [b, a], x, axis, None).map(|(y, _)| y)
}

pub fn lfilter_with_state(
    cx: Context,
    b: &Buffer,
    a: &Buffer,
    x: &Buffer,
    zi: &Buffer,
    axis: i64,
) -> Result<[Buffer; 2]> {
    let (y, state) = filter_by_polynomials(cx, [b, a], x, axis, Some(zi))?;
    Ok([y, state.ok_or_else(|| error!(Internal, "a filter lost its state"))?])
}
