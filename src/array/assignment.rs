//! Copying and converting, into a new array or into a view.

use super::context::{Context, Value};
use super::promotion::is_inexact;
use crate::base::Result;
use crate::layout::{Dims, Dtype, Layout, broadcast_into};
use crate::ops::{Argument, CopyElements, Fill, Kernel, cast_kernel, truth_kernel};
use crate::runtime::Buffer;

pub fn copy(cx: Context, x: &Buffer) -> Result<Buffer> {
    astype(cx, x, x.dtype, true)
}

/// `x` itself if it is in C order, and otherwise a copy.
pub fn contiguous(cx: Context, x: &Buffer) -> Result<Buffer> {
    if x.layout.is_contiguous() { Ok(x.clone()) } else { copy(cx, x) }
}

pub fn astype(cx: Context, x: &Buffer, dtype: Dtype, copy: bool) -> Result<Buffer> {
    if !copy && dtype == x.dtype {
        return x.relaid(x.layout.clone(), 0);
    }
    let result = cx.empty(dtype, x.layout.shape())?;
    assign(cx, &result, cx.value(x))?;
    Ok(result)
}

pub fn assign(cx: Context, x: &Buffer, value: Value) -> Result<()> {
    let (shape, given) = (x.layout.shape(), value.shape());
    // As in NumPy, a value may have more axes than its destination if those have length 1.
    let spare = given.len().saturating_sub(shape.len());
    if let Value::Array(array) = value
        && spare > 0
        && given[..spare].iter().all(|&length| length == 1)
    {
        let trimmed = array.relaid(Layout::new(&given[spare..], &array.layout.strides()[spare..])?, 0)?;
        return assign(cx, x, Value::Array(&trimmed));
    }
    let mut common = Dims::from(shape);
    let fits = broadcast_into(&mut common, given) && *common == *shape;
    require!(fits, "the value has shape {given:?}; expected one that broadcasts to {shape:?}");

    let arguments = [value.argument(), Argument::Buffer(x)];
    let loses_a_fraction = is_inexact(value.dtype()) && !is_inexact(x.dtype);
    match value {
        _ if x.dtype == Dtype::Bool && value.dtype() != Dtype::Bool => {
            cx.perform(&Kernel::elementwise(truth_kernel()?), &arguments)
        }
        Value::Array(array) if array.dtype == x.dtype => cx.perform(&CopyElements, &arguments),
        Value::Scalar(_) | Value::Mark(..) if !loses_a_fraction => cx.perform(&Fill, &arguments),
        _ => cx.perform(&Kernel::elementwise(cast_kernel(value.dtype(), x.dtype)?), &arguments),
    }
}
