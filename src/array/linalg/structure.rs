//! Diagonals and cross products.

use crate::array::context::Context;
use crate::array::joining::roll;
use crate::array::product::matrices;
use crate::array::reduce::sum;
use crate::base::Result;
use crate::layout::{Axes, Dtype, Layout};
use crate::runtime::Buffer;

pub fn diagonal(_: Context, x: &Buffer, offset: i64) -> Result<Buffer> {
    let (batch, [rows, columns]) = matrices(x)?;
    let (batch_strides, &[down, across]) = x.layout.strides().split_last_chunk().unwrap_or((&[], &[0, 0]));
    let (top, left) = (offset.saturating_neg().clamp(0, rows), offset.clamp(0, columns));
    let layout = Layout::new(
        &[batch, &[(rows - top).min(columns - left)]].concat(),
        &[batch_strides, &[down + across]].concat(),
    )?;
    let start = if layout.count() == 0 { 0 } else { top * down + left * across };
    x.relaid(layout, start)
}

pub fn trace(cx: Context, x: &Buffer, offset: i64, dtype: Option<Dtype>) -> Result<Buffer> {
    sum(cx, &diagonal(cx, x, offset)?, Axes::Listed(&[-1]), false, dtype)
}

pub fn cross(cx: Context, x1: &Buffer, x2: &Buffer, axis: i64) -> Result<Buffer> {
    require!(
        axis < 0 || x1.layout.rank() == x2.layout.rank(),
        "axis is {axis}; expected a negative one, since the ranks differ"
    );
    for x in [x1, x2] {
        let length = x.layout.shape()[Axes::one(axis, x.layout.rank())?];
        require!(length == 3, "axis {axis} has length {length}; expected 3");
    }
    let next = |x: &Buffer| roll(cx, x, &[-1], Axes::Listed(&[axis as i32]));
    next(&call!(cx, subtract(&call!(cx, multiply(x1, &next(x2)?))?, &call!(cx, multiply(&next(x1)?, x2))?))?)
}
