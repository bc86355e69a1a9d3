//! What comes from the LU, Cholesky and QR factorisations.

use super::stack::Stack;
use super::structure::diagonal;
use crate::array::assignment::{assign, astype, copy};
use crate::array::context::{Context, choose_word};
use crate::array::creation::{eye, tril, triu};
use crate::array::product::{matmul, matrices};
use crate::array::promotion::{fractional, promote, real_part, working};
use crate::array::reduce::Reduction;
use crate::array::rehearsal::{rehearse, rehearse_pair};
use crate::array::views::{broadcast_to, expand_dims, matrix_transpose, reshape, span};
use crate::backend::Decomposition;
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Dtype, broadcast_into};
use crate::ops::primitive::SmallSolve;
use crate::ops::{Argument, Kernel};
use crate::runtime::Buffer;

/// No library forms Q for a whole batch at once, so up to this size, which `small_qr.hpp` has too, a thread does each.
const MAX_SMALL_QR_SIDE: i64 = 32;
const MIN_SMALL_QR_BATCH: i64 = 16;

static HAS_ZERO: Builtin =
    Builtin::new("is_singular", "T pivot", "bool y", &["pivot == T(0)", "a || b", "y = a", "false"]);
static BROKE_DOWN: Builtin = Builtin::new(
    "is_indefinite",
    "T root, int32 status",
    "bool y",
    &["status != 0 || !isfinite(root)", "a || b", "y = a", "false"],
);
/// What follows a pivot of 0 may be anything, so in these three that pivot decides.
static DETERMINANT: Builtin = Builtin::new(
    "det",
    "S pivot, int32 row",
    "T y",
    &["T(row == _J + 1 ? pivot : -pivot)", "a == T(0) || b == T(0) ? T(0) : a * b", "y = a", "1"],
);
static SIGN: Builtin = Builtin::new(
    "slogdet",
    "T pivot, int32 row",
    "T y",
    &[
        "pivot == T(0) ? pivot : (row == _J + 1 ? pivot : -pivot) / abs(pivot)",
        "a == T(0) || b == T(0) ? T(0) : a * b",
        "y = a",
        "1",
    ],
);
static LOG_MAGNITUDE: Builtin = Builtin::new(
    "slogdet",
    "S pivot",
    "T y",
    &["log(abs(pivot))", "a == -INFINITY || b == -INFINITY ? -INFINITY : a + b", "y = a", "0"],
);
static SMALL_QR: Builtin = Builtin::new("qr", "", "raw T a, raw T q", &[include_str!("../text/small_qr.hpp")]);

/// Reduces each diagonal with a kernel that also takes `others`.
fn over_diagonal(cx: Context, kernel: &Builtin, x: &Buffer, others: &[Argument], dtype: Dtype) -> Result<Buffer> {
    Reduction { cx, x: &diagonal(cx, x, 0)?, axes: Axes::Listed(&[-1]), keepdims: false }.run(
        kernel.definition()?,
        others,
        dtype,
    )
}

/// The factors and their row exchanges. `sides` become the solutions.
fn lu(stack: &Stack, x: &Buffer, sides: &Buffer) -> Result<[Buffer; 2]> {
    let (factors, exchanges) = (stack.by_columns(x)?, stack.empty(Dtype::Int32, &[stack.rows])?);
    stack.factorise(Decomposition::Lu { sides: matrices(sides)?.1[1] }, &[&factors, &exchanges, sides])?;
    Ok([factors, exchanges])
}

pub fn solve(cx: Context, x1: &Buffer, x2: &Buffer) -> Result<Buffer> {
    let mut stack = Stack::of_squares(cx, x1)?;
    let right = &if x2.layout.rank() == 1 { expand_dims(cx, x2, Axes::Listed(&[1]))? } else { x2.clone() };
    let ((right_batch, [rows, sides]), order) = (matrices(right)?, stack.rows);
    require!(rows == order, "x2 has {rows} rows; expected {order}, as x1 has");
    require!(
        broadcast_into(&mut stack.batch, right_batch),
        "the batches {:?} and {right_batch:?} do not broadcast",
        stack.batch
    );
    stack.dtype = promote(stack.dtype, working(fractional(x2.dtype)));

    rehearse_pair(cx, ("solve", [x1.dtype, x2.dtype]), &[[&[2, 2], &[2, 1]], [&[99, 99], &[99, 1]]], solve);

    let solutions = if order > SmallSolve::MAX_ORDER {
        let solutions = stack.by_columns(right)?;
        let [factors, _] = lu(&stack, x1, &solutions)?;
        stack.unless(&over_diagonal(cx, &HAS_ZERO, &factors, &[], Dtype::Bool)?, &solutions)?
    } else {
        let whole = |x: &Buffer, columns| {
            broadcast_to(cx, &astype(cx, x, stack.dtype, false)?, &stack.shape(&[order, columns]))
        };
        let (left, right, solutions) =
            (whole(x1, order)?, whole(right, sides)?, stack.empty(stack.dtype, &[order, sides])?);
        if solutions.layout.count() > 0 {
            cx.primitive(SmallSolve, arguments![&left, &right, &solutions])?;
        }
        solutions
    };
    if x2.layout.rank() == 1 { reshape(cx, &solutions, &stack.shape(&[order]), Some(0)) } else { Ok(solutions) }
}

pub fn inv(cx: Context, x: &Buffer) -> Result<Buffer> {
    let stack = Stack::of_squares(cx, x)?;
    solve(cx, x, &eye(cx, stack.rows, None, 0, Some(stack.dtype))?)
}

pub fn det(cx: Context, x: &Buffer) -> Result<Buffer> {
    let stack = Stack::of_squares(cx, x)?;
    let [factors, exchanges] = lu(&stack, x, &stack.empty_by_columns(stack.rows, 0)?)?;
    let precise =
        over_diagonal(cx, &DETERMINANT, &factors, arguments![&exchanges], promote(stack.dtype, Dtype::Float64))?;
    astype(cx, &precise, stack.dtype, false)
}

pub fn slogdet(cx: Context, x: &Buffer) -> Result<[Buffer; 2]> {
    let stack = Stack::of_squares(cx, x)?;
    let [factors, exchanges] = lu(&stack, x, &stack.empty_by_columns(stack.rows, 0)?)?;
    let sign = over_diagonal(cx, &SIGN, &factors, arguments![&exchanges], stack.dtype)?;
    Ok([sign, over_diagonal(cx, &LOG_MAGNITUDE, &factors, &[], real_part(stack.dtype))?])
}

pub fn matrix_power(cx: Context, x: &Buffer, n: i64) -> Result<Buffer> {
    let order = Stack::of_squares(cx, x)?.rows;
    let (mut square, mut power, mut bits) = (if n < 0 { inv(cx, x)? } else { x.clone() }, None, n.unsigned_abs());
    while bits > 0 {
        if bits % 2 == 1 {
            power = Some(power.map_or_else(|| copy(cx, &square), |power| matmul(cx, &power, &square))?);
        }
        bits /= 2;
        if bits > 0 {
            square = matmul(cx, &square, &square)?;
        }
    }
    power.map_or_else(|| copy(cx, &broadcast_to(cx, &eye(cx, order, None, 0, Some(x.dtype))?, x.layout.shape())?), Ok)
}

pub fn cholesky(cx: Context, x: &Buffer, upper: bool) -> Result<Buffer> {
    let stack = Stack::of_squares(cx, x)?;
    // The transpose of a Hermitian matrix has the transpose of its upper factor as its lower one.
    let turned = |x: &Buffer| if upper { matrix_transpose(cx, x) } else { Ok(x.clone()) };
    let (factors, status) = (stack.by_columns(&turned(x)?)?, stack.empty(Dtype::Int32, &[1])?);
    stack.factorise(Decomposition::Cholesky, &[&factors, &status])?;
    let has_failed = over_diagonal(cx, &BROKE_DOWN, &factors, arguments![&status], Dtype::Bool)?;
    stack.unless(&has_failed, &if upper { triu(cx, &turned(&factors)?, 0)? } else { tril(cx, &factors, 0)? })
}

pub fn qr(cx: Context, x: &Buffer, mode: &str) -> Result<[Buffer; 2]> {
    let stack = Stack::of(cx, x)?;
    let Stack { rows, columns, .. } = stack;
    let kept = choose_word("mode", mode, [("reduced", rows.min(columns)), ("complete", rows)])?;
    // A kernel that asks for coordinates has a variant for each rank.
    rehearse(cx, ("qr", x.dtype, stack.batch.len()), &[1, MIN_SMALL_QR_BATCH], |cx, &count| {
        let batch = (0..stack.batch.len()).map(|axis| if axis == 0 { count } else { 1 });
        qr(cx, &cx.empty(x.dtype, &batch.chain([2, 2]).collect::<Vec<_>>())?, mode).map(drop)
    });
    let (factors, q) = (stack.by_columns(x)?, stack.empty_by_columns(rows, kept)?);
    if columns == 0 || (rows.max(columns) <= MAX_SMALL_QR_SIDE && stack.count() >= MIN_SMALL_QR_BATCH) {
        assign(cx, &q, (&eye(cx, rows, Some(kept), 0, Some(stack.dtype))?).into())?;
        let flat =
            |x: &Buffer, columns| reshape(cx, &matrix_transpose(cx, x)?, &[stack.count(), columns, rows], Some(0));
        let operands = [flat(&factors, columns)?, flat(&q, kept)?];
        let arguments = [Argument::Buffer(&operands[0]), Argument::Buffer(&operands[1]), Argument::Size(stack.count())];
        cx.perform(&Kernel::elementwise(SMALL_QR.definition()?), &arguments)?;
    } else {
        stack.factorise(Decomposition::Qr { kept }, &[&factors, &q])?;
    }
    Ok([copy(cx, &q)?, triu(cx, &span(&factors, stack.batch.len(), 0, kept)?, 0)?])
}
