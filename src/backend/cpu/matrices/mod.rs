//! Products and factorisations through faer. Work is cut up by its shape alone, so the threads do not change its bits.

mod factorise;
mod multiply;

use crate::backend::{Factorisation, LibraryCall, MatrixLibrary, MatrixProduct, PlannedCall};
use crate::base::Result;
use crate::layout::Dtype;
use factorise::Factoriser;
use multiply::Multiplier;
use spry_matrix_engines::{c32, c64};
use std::sync::Arc;

pub struct Library;

/// Plans a call whose type takes the number that a dtype stands for.
macro_rules! plan_for_dtype {
    ($call:ident, $problem:expr) => {{
        let call: Arc<dyn LibraryCall> = match $problem.dtype {
            Dtype::Float32 => Arc::new($call::<f32>::new(*$problem)),
            Dtype::Float64 => Arc::new($call::<f64>::new(*$problem)),
            Dtype::Complex64 => Arc::new($call::<c32>::new(*$problem)),
            Dtype::Complex128 => Arc::new($call::<c64>::new(*$problem)),
            other => bail!(Internal, "the CPU's library of matrices was given {other}"),
        };
        Ok(PlannedCall { call, work_bytes: 0 })
    }};
}

impl MatrixLibrary for Library {
    fn plan_product(&'static self, product: &MatrixProduct) -> Result<PlannedCall> {
        plan_for_dtype!(Multiplier, product)
    }

    fn plan_factorisation(&'static self, factorisation: &Factorisation) -> Result<PlannedCall> {
        plan_for_dtype!(Factoriser, factorisation)
    }
}
