//! A stack of matrices as a library takes it.

use crate::array::context::{Context, Value};
use crate::array::creation::full;
use crate::array::product::matrices;
use crate::array::promotion::{fractional, working};
use crate::array::views::{matrix_transpose, reshape};
use crate::backend::{Decomposition, Factorisation};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Dims, Dtype};
use crate::ops::{Argument, Factorise};
use crate::runtime::Buffer;

static UNLESS: Builtin =
    Builtin::new("unless_failed", "T x, S has_failed", "T y", &["y = has_failed ? T(1) * NAN : x"]);

pub struct Stack<'a> {
    pub cx: Context<'a>,
    pub batch: Dims,
    pub rows: i64,
    pub columns: i64,
    /// 16-bit floats count as float32, and integers as float64.
    pub dtype: Dtype,
}

impl<'a> Stack<'a> {
    pub fn of(cx: Context<'a>, x: &Buffer) -> Result<Self> {
        let (batch, [rows, columns]) = matrices(x)?;
        Ok(Self { cx, batch: batch.into(), rows, columns, dtype: working(fractional(x.dtype)) })
    }

    pub fn of_squares(cx: Context<'a>, x: &Buffer) -> Result<Self> {
        let stack = Self::of(cx, x)?;
        require!(
            stack.rows == stack.columns,
            "the matrices are {} by {}; expected square ones",
            stack.rows,
            stack.columns
        );
        Ok(stack)
    }

    pub fn shape(&self, inner: &[i64]) -> Dims {
        self.batch.iter().chain(inner).copied().collect()
    }

    pub fn count(&self) -> i64 {
        self.batch.iter().product()
    }

    pub fn empty(&self, dtype: Dtype, inner: &[i64]) -> Result<Buffer> {
        self.cx.empty(dtype, &self.shape(inner))
    }

    /// A matrix for each of the batch, stored by columns.
    pub fn empty_by_columns(&self, rows: i64, columns: i64) -> Result<Buffer> {
        matrix_transpose(self.cx, &self.empty(self.dtype, &[columns, rows])?)
    }

    /// A copy, stored by columns, of matrices that broadcast to the batch.
    pub fn by_columns(&self, x: &Buffer) -> Result<Buffer> {
        let (cx, [rows, columns]) = (self.cx, matrices(x)?.1);
        matrix_transpose(
            cx,
            &full(cx, &self.shape(&[columns, rows]), (&matrix_transpose(cx, x)?).into(), Some(self.dtype))?,
        )
    }

    pub fn factorise(&self, decomposition: Decomposition, operands: &[&Buffer]) -> Result<()> {
        let Self { rows, columns, dtype, .. } = *self;
        let problem = Factorisation { decomposition, dtype, batch: self.count(), rows, columns };
        if problem.batch == 0 || rows == 0 || columns == 0 {
            return Ok(());
        }
        let arguments: Vec<_> = operands.iter().copied().map(Argument::Buffer).collect();
        self.cx.perform(&Factorise::new(self.cx.stream(), problem), &arguments)
    }

    /// One number for each matrix, laid out to broadcast to `x`, which has the batch's axes and more.
    pub fn spread(&self, each: &Buffer, x: &Buffer) -> Result<Buffer> {
        reshape(self.cx, each, &self.shape(&vec![1; x.layout.rank() - self.batch.len()]), None)
    }

    /// A copy of `x` in C order, with NaN for all of each matrix whose flag is not 0.
    pub fn unless(&self, has_failed: &Buffer, x: &Buffer) -> Result<Buffer> {
        map!(self.cx, UNLESS(Value::Array(x), &self.spread(has_failed, x)?), x.dtype, x.layout.shape())
    }
}
