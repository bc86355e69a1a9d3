//! Products of vectors, matrices and tensors.

use super::assignment::{astype, copy};
use super::context::Context;
use super::creation::zeros;
use super::promotion::{is_inexact, promote, unpacked, working};
use super::reduce::Reduction;
use super::rehearsal::rehearse_pair;
use super::views::{axis_to_last, broadcast_arrays, broadcast_to, expand_dims, matrix_transpose, reshape, with_axes};
use crate::backend::Dialect;
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class, Dims, Dtype, broadcast_into, checked_count};
use crate::ops::LibraryProduct;
use crate::ops::primitive::SmallProduct;
use crate::runtime::Buffer;

/// A product with no side longer than this is quicker in spry's own kernel than in a library's.
const MAX_SMALL_SIDE: i64 = 32;
/// The CPU's library is slow on a left factor that is stored by columns, so with this many uses that is copied.
const MIN_COLUMNS_FOR_COPY: i64 = 128;

static DOT: Builtin =
    Builtin::new("vecdot", "S x1, R x2", "T y", &["_type_reduce(x1) * _type_reduce(x2)", "a + b", "y = a", "0"]);
static CONJUGATE_DOT: Builtin =
    Builtin::new("vecdot", "S x1, R x2", "T y", &["T(conj(x1)) * T(x2)", "a + b", "y = a", "0"]);

/// Sums the products along the last axis, once the two are broadcast.
fn dot(cx: Context, kernel: &Builtin, x1: Buffer, x2: Buffer) -> Result<Buffer> {
    let dtype = unpacked(promote(x1.dtype, x2.dtype));
    let both = broadcast_arrays(cx, &[x1, x2])?;
    Reduction { cx, x: &both[0], axes: Axes::Listed(&[-1]), keepdims: false }.run(
        kernel.definition()?,
        arguments![&both[1]],
        dtype,
    )
}

pub fn vecdot(cx: Context, x1: &Buffer, x2: &Buffer, axis: i64) -> Result<Buffer> {
    let [first, second] = [x1, x2].map(|x| axis_to_last(x, Axes::one(axis, x.layout.rank())?));
    let (first, second) = (first?, second?);
    let [ours, theirs] = [&first, &second].map(|x| x.layout.shape()[x.layout.rank() - 1]);
    require!(ours == theirs, "the vectors have lengths {ours} and {theirs}; expected the same");
    dot(cx, if x1.dtype.class() == Class::Complex { &CONJUGATE_DOT } else { &DOT }, first, second)
}

pub fn outer(cx: Context, x1: &Buffer, x2: &Buffer) -> Result<Buffer> {
    call!(cx, multiply(&reshape(cx, x1, &[x1.layout.count(), 1], None)?, &reshape(cx, x2, &[x2.layout.count()], None)?))
}

pub fn matmul(cx: Context, x1: &Buffer, x2: &Buffer) -> Result<Buffer> {
    require!(x1.layout.rank() > 0 && x2.layout.rank() > 0, "an operand has rank 0; expected vectors or matrices");
    let sizes: [[&[i64]; 2]; 3] = [[&[2, 2], &[2, 2]], [&[1, 99], &[99, 1]], [&[99, 99], &[99, 99]]];
    rehearse_pair(cx, ("matmul", [x1.dtype, x2.dtype]), &sizes, matmul);
    let as_matrix = |x: &Buffer, axis: i32| {
        if x.layout.rank() == 1 { expand_dims(cx, x, Axes::Listed(&[axis])) } else { Ok(x.clone()) }
    };
    let (left, right) = (as_matrix(x1, 0)?, as_matrix(x2, 1)?);
    let ((left_batch, [rows, depth]), (right_batch, [other_depth, columns])) = (matrices(&left)?, matrices(&right)?);
    require!(
        depth == other_depth,
        "the rows of x1 have length {depth}; expected {other_depth}, that of the columns of x2"
    );
    let mut batch = Dims::from(left_batch);
    require!(
        broadcast_into(&mut batch, right_batch),
        "the batches {left_batch:?} and {right_batch:?} do not broadcast"
    );

    let dtype = unpacked(promote(x1.dtype, x2.dtype));
    let shape_of = |sides: &[i64]| batch.iter().chain(sides).copied().collect::<Dims>();
    let product = if depth == 0 || checked_count(&shape_of(&[rows, columns]))? == 0 {
        zeros(cx, &shape_of(&[rows, columns]), Some(dtype))?
    } else if depth > MAX_SMALL_SIDE && (rows * columns == 1 || (!is_inexact(dtype) && rows.min(columns) == 1)) {
        dot(
            cx,
            &DOT,
            expand_dims(cx, &left, Axes::Listed(&[-2]))?,
            expand_dims(cx, &matrix_transpose(cx, &right)?, Axes::Listed(&[-3]))?,
        )?
    } else if !is_inexact(dtype) || rows.max(columns).max(depth) <= MAX_SMALL_SIDE {
        let (left, right) = (
            broadcast_to(cx, &left, &shape_of(&[rows, depth]))?,
            broadcast_to(cx, &right, &shape_of(&[depth, columns]))?,
        );
        let (product, sum) = (
            cx.empty(dtype, &shape_of(&[rows, columns]))?,
            if dtype.bits() < 32 && !is_inexact(dtype) { Dtype::Int32 } else { working(dtype) },
        );
        cx.primitive(SmallProduct { sum }, arguments![&left, &right, &product]).map(|()| product)?
    } else {
        by_library(cx, [&left, &right], &batch, dtype)?
    };
    let sides = [(x1, rows), (x2, columns)].into_iter().filter(|(x, _)| x.layout.rank() > 1).map(|(_, length)| length);
    reshape(cx, &product, &shape_of(&sides.collect::<Dims>()), Some(0))
}

/// The batch axes of a stack of matrices, and their rows and columns.
pub fn matrices(x: &Buffer) -> Result<(&[i64], [i64; 2])> {
    let split = x.layout.shape().split_last_chunk().map(|(batch, sides)| (batch, *sides));
    split.ok_or_else(|| error!(Argument, "x has rank {}; expected a matrix or a stack of them", x.layout.rank()))
}

/// Whether a stack's rows or its columns are contiguous and apart, as a library needs them.
fn suits_library(stack: &Buffer) -> bool {
    let (&[_, rows, columns], &[step, down, across]) = (stack.layout.shape(), stack.layout.strides()) else {
        return false;
    };
    let has_lines = |[count, length]: [i64; 2], [pitch, within]: [i64; 2]| {
        (length == 1 || within == 1) && (count == 1 || pitch >= length)
    };
    step >= 0 && (has_lines([rows, columns], [down, across]) || has_lines([columns, rows], [across, down]))
}

fn by_library(cx: Context, [left, right]: [&Buffer; 2], batch: &[i64], dtype: Dtype) -> Result<Buffer> {
    let is_cpu = cx.stream().device().dialect == Dialect::Cpu;
    let computed = if is_cpu { working(dtype) } else { dtype };
    let ((_, [mut rows, depth]), (right_batch, [_, columns])) = (matrices(left)?, matrices(right)?);
    let (mut count, mut batches) = (batch.iter().product::<i64>(), [batch, batch]);
    // With one matrix on the right, the whole stack on the left is one tall matrix.
    if right_batch.iter().all(|&length| length == 1) {
        (rows, count, batches[1]) = (rows * count, 1, right_batch);
    }
    let stack = |x: &Buffer, batch: &[i64], shape: [i64; 3]| {
        let whole = |x: &Buffer| reshape(cx, &broadcast_to(cx, x, &[batch, &matrices(x)?.1].concat())?, &shape, None);
        let (converted, viewed) =
            (astype(cx, x, computed, false)?, |x: &Buffer| whole(x).map(|stack| (suits_library(&stack), stack)));
        match viewed(&converted)? {
            (true, stack) => Ok(stack),
            _ => whole(&copy(cx, &converted)?),
        }
    };
    let (left, right) =
        (stack(left, batches[0], [count, rows, depth])?, stack(right, batches[1], [count, depth, columns])?);
    let is_better_copied = is_cpu && left.layout.strides()[2] > 1 && columns >= MIN_COLUMNS_FOR_COPY;
    let left = if is_better_copied { copy(cx, &left)? } else { left };
    let product = cx.empty(computed, &[count, rows, columns])?;
    cx.perform(&LibraryProduct, arguments![&left, &right, &product])?;
    astype(cx, &product, dtype, false)
}

pub fn tensordot(cx: Context, x1: &Buffer, x2: &Buffer, axes: Axes) -> Result<Buffer> {
    let ranks = [x1, x2].map(|x| x.layout.rank());
    let summed: [Vec<usize>; 2] = match axes {
        Axes::Listed(&[count]) => {
            let most = ranks[0].min(ranks[1]);
            require!(
                (0..=most as i32).contains(&count),
                "axes is {count}; expected 0 to {most}, or each operand's axes"
            );
            [(ranks[0] - count as usize..ranks[0]).collect(), (0..count as usize).collect()]
        }
        Axes::Listed(both) if both.len() % 2 == 0 => {
            let (first, second) = both.split_at(both.len() / 2);
            [
                super::views::distinct_axes(Axes::Listed(first), ranks[0])?,
                super::views::distinct_axes(Axes::Listed(second), ranks[1])?,
            ]
        }
        _ => bail!(Argument, "expected a count of axes, or those of x1 and then as many of x2"),
    };
    let lengths = |x: &Buffer, axes: &[usize]| axes.iter().map(|&axis| x.layout.shape()[axis]).collect::<Dims>();
    let kept = [0, 1].map(|side| (0..ranks[side]).filter(|axis| !summed[side].contains(axis)).collect::<Vec<_>>());
    let (ours, theirs) = (lengths(x1, &summed[0]), lengths(x2, &summed[1]));
    require!(ours == theirs, "the summed axes have lengths {ours:?} and {theirs:?}; expected the same");
    let as_matrix = |x: &Buffer, rows: &[usize], columns: &[usize]| {
        reshape(
            cx,
            &with_axes(x, &[rows, columns].concat())?,
            &[rows, columns].map(|axes| lengths(x, axes).iter().product()),
            None,
        )
    };
    let product = matmul(cx, &as_matrix(x1, &kept[0], &summed[0])?, &as_matrix(x2, &summed[1], &kept[1])?)?;
    reshape(cx, &product, &[&lengths(x1, &kept[0])[..], &lengths(x2, &kept[1])].concat(), Some(0))
}
