//! Eigenvalues and singular values, and what comes from them.

use super::stack::Stack;
use crate::array::arithmetic::choose;
use crate::array::assignment::{assign, copy};
use crate::array::context::{Context, Value};
use crate::array::creation::{eye, full, tril, zeros};
use crate::array::product::matmul;
use crate::array::promotion::real_part;
use crate::array::reduce::{all, count_nonzero};
use crate::array::views::{expand_dims, matrix_transpose, span};
use crate::backend::Decomposition;
use crate::base::Result;
use crate::layout::{Axes, Dtype};
use crate::runtime::Buffer;

/// The matrices stored by columns, and whether each has only finite elements. The others become zeros, since an
/// iteration might never end on them, or spoil its neighbours.
fn finite_copy(stack: &Stack, x: &Buffer) -> Result<[Buffer; 2]> {
    let cx = stack.cx;
    let is_finite = all(cx, &call!(cx, isfinite(x))?, Axes::Listed(&[-2, -1]), false)?;
    Ok([stack.by_columns(&choose(cx, (&stack.spread(&is_finite, x)?).into(), x.into(), false.into())?)?, is_finite])
}

fn failures(cx: Context, status: &Buffer, is_finite: &Buffer) -> Result<Buffer> {
    call!(cx, logical_or(status, &call!(cx, logical_not(is_finite))?))
}

/// The eigenvalues, and the eigenvectors if they are asked for.
fn decompose_hermitian(cx: Context, x: &Buffer, vectors: bool) -> Result<(Buffer, Option<Buffer>)> {
    let stack = Stack::of_squares(cx, x)?;
    let [matrices, is_finite] = finite_copy(&stack, &tril(cx, x, 0)?)?;
    let (status, values) =
        (zeros(cx, &stack.batch, Some(Dtype::Int32))?, stack.empty(real_part(stack.dtype), &[stack.rows])?);
    stack.factorise(Decomposition::Eigh { vectors }, &[&matrices, &status, &values])?;
    let has_failed = failures(cx, &status, &is_finite)?;
    Ok((stack.unless(&has_failed, &values)?, vectors.then(|| stack.unless(&has_failed, &matrices)).transpose()?))
}

pub fn eigh(cx: Context, x: &Buffer) -> Result<[Buffer; 2]> {
    let (values, vectors) = decompose_hermitian(cx, x, true)?;
    Ok([values, vectors.ok_or_else(|| error!(Internal, "the eigenvectors are missing"))?])
}

pub fn eigvalsh(cx: Context, x: &Buffer) -> Result<Buffer> {
    decompose_hermitian(cx, x, false).map(|(values, _)| values)
}

fn adjoint(cx: Context, x: &Buffer) -> Result<Buffer> {
    call!(cx, conj(&matrix_transpose(cx, x)?))
}

/// U, S and V of the matrices, or of their transposes if those are the taller. U has as many columns as `kept` makes of
/// those matrices' rows and columns.
fn decompose(cx: Context, x: &Buffer, kept: fn(i64, i64) -> i64) -> Result<[Buffer; 3]> {
    let (given, wide) = (Stack::of(cx, x)?, matrix_transpose(cx, x)?);
    let tall = if given.rows < given.columns { &wide } else { x };
    let stack = Stack::of(cx, tall)?;
    let (Stack { rows, columns, .. }, [matrices, is_finite]) = (&stack, finite_copy(&stack, tall)?);
    let (rows, columns, wanted) = (*rows, *columns, kept(*rows, *columns));
    let computed = if rows <= Decomposition::MAX_BATCHED_SVD_ROWS && stack.count() > 1 { rows } else { wanted };
    let (status, values) =
        (zeros(cx, &stack.batch, Some(Dtype::Int32))?, stack.empty(real_part(stack.dtype), &[columns])?);
    let (u, v) = (stack.empty_by_columns(rows, computed)?, stack.empty_by_columns(columns, columns.min(computed))?);
    if columns == 0 {
        assign(cx, &u, (&eye(cx, rows, Some(computed), 0, Some(stack.dtype))?).into())?;
    }
    stack.factorise(Decomposition::Svd { kept: computed }, &[&matrices, &status, &values, &u, &v])?;
    let (has_failed, last) = (failures(cx, &status, &is_finite)?, stack.batch.len() + 1);
    let first_columns = |x: &Buffer| stack.unless(&has_failed, &span(x, last, 0, wanted)?);
    Ok([first_columns(&u)?, stack.unless(&has_failed, &values)?, first_columns(&v)?])
}

pub fn svd(cx: Context, x: &Buffer, full_matrices: bool) -> Result<[Buffer; 3]> {
    let stack = Stack::of(cx, x)?;
    let [u, values, v] = decompose(cx, x, if full_matrices { |rows, _| rows } else { |_, columns| columns })?;
    if stack.rows < stack.columns {
        return Ok([call!(cx, conj(&v))?, values, copy(cx, &matrix_transpose(cx, &u)?)?]);
    }
    Ok([u, values, adjoint(cx, &v)?])
}

pub fn svdvals(cx: Context, x: &Buffer) -> Result<Buffer> {
    decompose(cx, x, |_, _| 0).map(|[_, values, _]| values)
}

/// Whether each singular value is more than its matrix's tolerance times the greatest.
fn significant(stack: &Stack, values: &Buffer, rtol: Option<Value>) -> Result<Buffer> {
    let (cx, epsilon) = (stack.cx, if values.dtype == Dtype::Float32 { f32::EPSILON.into() } else { f64::EPSILON });
    let rtol = rtol.unwrap_or((stack.rows.max(stack.columns) as f64 * epsilon).into());
    let tolerances = stack
        .spread(&full(cx, &stack.batch, rtol, Some(values.dtype)).map_err(|error| error.within("rtol"))?, values)?;
    call!(cx, greater(values, &call!(cx, multiply(&span(values, stack.batch.len(), 0, 1)?, &tolerances))?))
}

pub fn matrix_rank(cx: Context, x: &Buffer, rtol: Option<Value>) -> Result<Buffer> {
    count_nonzero(cx, &significant(&Stack::of(cx, x)?, &svdvals(cx, x)?, rtol)?, Axes::Listed(&[-1]), false)
}

pub fn pinv(cx: Context, x: &Buffer, rtol: Option<Value>) -> Result<Buffer> {
    let [u, values, vh] = svd(cx, x, false)?;
    let is_kept = significant(&Stack::of(cx, x)?, &values, rtol)?;
    let inverses = choose(cx, (&is_kept).into(), (&call!(cx, reciprocal(&values))?).into(), 0.0.into())?;
    matmul(
        cx,
        &call!(cx, multiply(&adjoint(cx, &vh)?, &expand_dims(cx, &inverses, Axes::Listed(&[-2]))?))?,
        &adjoint(cx, &u)?,
    )
}
