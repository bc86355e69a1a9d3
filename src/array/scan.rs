//! Running values along an axis, and differences.

use super::apply::bind_inputs;
use super::assignment::{assign, astype, copy};
use super::context::{Context, Value};
use super::creation::full;
use super::joining::concat;
use super::promotion::common_dtype;
use super::reduce::{accumulated, reduced_shape};
use super::views::{broadcast_to, reshape, span, with_length};
use crate::base::Result;
use crate::codegen::Role;
use crate::kernel::{Bound, Builtin, Definition, Operand};
use crate::layout::{Axes, Dtype, Layout, View};
use crate::ops::Argument;
use crate::ops::primitive::Scan;
use crate::runtime::Buffer;

/// Only -0 leaves every float as it is when it is added.
static SUM: Builtin = Builtin::new("cumulative_sum", "S x", "T y", &["x", "a + b", "y = a", "-_type_reduce(0)"]);
static PRODUCT: Builtin = Builtin::new("cumulative_prod", "S x", "T y", &["x", "a * b", "y = a", "1"]);

/// `text` is bound to the inputs and to one axis, and the outputs have its shape.
fn scan_into(cx: Context, text: Bound, inputs: &[Value], outputs: &[Buffer]) -> Result<()> {
    if text.shape.contains(&0) {
        return Ok(());
    }
    let (mut elements, mut others) = (Vec::new(), Vec::new());
    for (slot, input) in text.routine().slots.iter().zip(inputs) {
        match (slot.role, input) {
            (Role::Elements { .. }, Value::Array(x)) => elements.push(broadcast_to(cx, x, &text.shape)?),
            _ => others.push(input.argument()),
        }
    }
    let arguments: Vec<_> = elements.iter().chain(outputs).map(Argument::Buffer).chain(others).collect();
    cx.primitive(Scan { text }, &arguments)
}

/// A user's reduction as a scan, which makes its own outputs.
pub fn scan(cx: Context, definition: &Definition, inputs: &[Value], axis: i32) -> Result<Vec<Buffer>> {
    require!(
        definition.text.is_reduction(),
        "the kernel is elementwise; expected a reduction, whose operator is scanned"
    );
    require!(definition.facts.addressed == 0, "the text may take an element's address; expected a raw input for that");
    let text = bind_inputs(definition, inputs, None, Axes::Listed(&[axis]))?;
    let results = text.routine().slots.iter().filter(|slot| slot.role == Role::Result);
    let outputs = results.map(|slot| cx.empty(slot.dtype, &text.shape)).collect::<Result<Vec<_>>>()?;
    scan_into(cx, text, inputs, &outputs)?;
    Ok(outputs)
}

fn accumulate_into(cx: Context, kernel: &Builtin, x: &Buffer, axis: usize, result: &Buffer) -> Result<()> {
    let axes = Axes::Listed(&[axis as i32]);
    // An output binds its placeholder as a reduction's would, so it stands here without the axis.
    let reduced = Layout::contiguous(&reduced_shape(x.layout.shape(), axes, false)?)?;
    let text =
        kernel.definition()?.bind(&[x.view(), View::new(0, result.dtype, &reduced)].map(Operand::Array), axes)?;
    scan_into(cx, text, &[Value::Array(x)], std::slice::from_ref(result))
}

/// The running sums of a vector, in a dtype that holds them.
pub fn running_sum(cx: Context, x: &Buffer, dtype: Dtype) -> Result<Buffer> {
    let result = cx.empty(dtype, x.layout.shape())?;
    accumulate_into(cx, &SUM, x, 0, &result).map(|()| result)
}

fn accumulate(
    cx: Context,
    kernel: &Builtin,
    x: &Buffer,
    axis: Option<i64>,
    dtype: Option<Dtype>,
    initial: Option<bool>,
) -> Result<Buffer> {
    require!(axis.is_some() || x.layout.rank() <= 1, "x has rank {}; expected an axis to go along", x.layout.rank());
    let x = &if x.layout.rank() == 0 { reshape(cx, x, &[1], None)? } else { x.clone() };
    let axis = Axes::one(axis.unwrap_or(0), x.layout.rank())?;
    let (x, dtype) = (&astype(cx, x, dtype.unwrap_or(x.dtype), false)?, dtype.unwrap_or(accumulated(x.dtype)));
    let (length, skipped) = (x.layout.shape()[axis], i64::from(initial.is_some()));
    let result = cx.empty(dtype, &with_length(x.layout.shape(), axis, length + skipped))?;
    if let Some(initial) = initial {
        assign(cx, &span(&result, axis, 0, 1)?, initial.into())?;
    }
    accumulate_into(cx, kernel, x, axis, &span(&result, axis, skipped, length + skipped)?)?;
    Ok(result)
}

pub fn cumulative_sum(
    cx: Context,
    x: &Buffer,
    axis: Option<i64>,
    dtype: Option<Dtype>,
    include_initial: bool,
) -> Result<Buffer> {
    accumulate(cx, &SUM, x, axis, dtype, include_initial.then_some(false))
}

pub fn cumulative_prod(
    cx: Context,
    x: &Buffer,
    axis: Option<i64>,
    dtype: Option<Dtype>,
    include_initial: bool,
) -> Result<Buffer> {
    accumulate(cx, &PRODUCT, x, axis, dtype, include_initial.then_some(true))
}

pub fn diff(
    cx: Context,
    x: &Buffer,
    axis: i64,
    n: i64,
    prepend: Option<Value>,
    append: Option<Value>,
) -> Result<Buffer> {
    let axis = Axes::one(axis, x.layout.rank())?;
    require!(n >= 0, "n is {n}; expected 0 or more");
    if n == 0 {
        return copy(cx, x);
    }
    let piece = |value: Value| match value {
        Value::Array(array) if array.layout.rank() > 0 => Ok(array.clone()),
        _ => full(cx, &with_length(x.layout.shape(), axis, 1), value, Some(common_dtype(&[x.into(), value]))),
    };
    let pieces = [prepend, Some(x.into()), append].into_iter().flatten().map(piece).collect::<Result<Vec<_>>>()?;
    let mut result = if pieces.len() == 1 { x.clone() } else { concat(cx, &pieces, Some(axis as i64))? };
    let length = result.layout.shape()[axis];
    if n >= length {
        return cx.empty(result.dtype, &with_length(x.layout.shape(), axis, 0));
    }
    for _ in 0..n {
        let (later, earlier) = (&span(&result, axis, 1, length)?, &span(&result, axis, 0, -1)?);
        result = if result.dtype == Dtype::Bool {
            call!(cx, not_equal(later, earlier))?
        } else {
            call!(cx, subtract(later, earlier))?
        };
    }
    Ok(result)
}
