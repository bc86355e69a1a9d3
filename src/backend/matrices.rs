//! A device's library of dense linear algebra, and how one call of it is described.

use super::PlannedCall;
use crate::base::Result;
use crate::layout::Dtype;

pub trait MatrixLibrary: Send + Sync {
    /// The call's addresses are those of the two factors, the products and the work area.
    fn plan_product(&'static self, product: &MatrixProduct) -> Result<PlannedCall>;
    /// The call's addresses are those of the decomposition's operands, and then of the work area.
    fn plan_factorisation(&'static self, factorisation: &Factorisation) -> Result<PlannedCall>;
}

/// A batch of products of float32, float64 or complex matrices, and on a GPU of 16-bit ones. They are written in C
/// order.
#[derive(Clone, Copy, Debug)]
pub struct MatrixProduct {
    pub dtype: Dtype,
    pub batch: i64,
    pub rows: i64,
    pub columns: i64,
    pub depth: i64,
    /// For each factor, the elements from one matrix, row and column to the next. Its rows or its columns are
    /// contiguous, and do not overlap.
    pub strides: [[i64; 3]; 2],
    /// Whether float32 may be rounded to TF32 before it is multiplied.
    pub allows_tf32: bool,
}

/// A batch of factorisations of float32, float64 or complex matrices. All operands are dense, and all matrices are
/// stored by columns. The first operand is the matrices, which are overwritten.
#[derive(Clone, Copy, Debug)]
pub struct Factorisation {
    pub decomposition: Decomposition,
    pub dtype: Dtype,
    pub batch: i64,
    pub rows: i64,
    pub columns: i64,
}

/// A status is an int32 for each matrix, which is not 0 if its factorisation broke down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decomposition {
    /// The matrices become L and U. Then come the row that each was exchanged with, as int32 from 1; `sides` right-hand
    /// sides, which become the solutions; and as uint64 the address of each matrix, and of each one's sides.
    Lu { sides: i64 },
    /// The lower triangles become L. Then come the status, and as uint64 the address of each matrix.
    Cholesky,
    /// The upper triangles become R. Then come the first `kept` columns of Q, which are at least as many as R has rows.
    Qr { kept: i64 },
    /// The lower triangles are read, and if asked the matrices become their eigenvectors. Then come the status and the
    /// eigenvalues, from the least.
    Eigh { vectors: bool },
    /// The matrices have no more columns than rows. Then come the status, the singular values from the greatest, the
    /// first `kept` columns of U, and V unless that is 0.
    Svd { kept: i64 },
}

impl Decomposition {
    /// Up to this many rows, a library that gets all of U can take a whole batch at once.
    pub const MAX_BATCHED_SVD_ROWS: i64 = 32;

    /// The operands whose matrices' addresses follow the others.
    pub fn addressed_operands(self) -> &'static [usize] {
        match self {
            Self::Lu { .. } => &[0, 2],
            Self::Cholesky => &[0],
            Self::Qr { .. } | Self::Eigh { .. } | Self::Svd { .. } => &[],
        }
    }
}
