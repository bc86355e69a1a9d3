//! The generated kernels around a GPU's transforms. A host's transforms need none.

use crate::base::Result;
use crate::kernel::{Builtin, Value};
use crate::layout::{Dtype, Scalar, View};
use crate::runtime::Work;

static COPY_SCALED: Builtin = Builtin::new("fft_copy_scaled", "T x, R factor", "T y", &["y = x * factor"]);

static MAKE_HERMITIAN: Builtin = Builtin::new(
    "fft_make_hermitian",
    "int64 rows, int64 columns",
    "raw T planes",
    &[include_str!("make_hermitian.hpp")],
);

pub fn copy_scaled(work: &mut Work, from: View, to: View, factor: f64) -> Result<()> {
    // A complex factor would carry a NaN from an imaginary part that must be ignored into the real one.
    let single = matches!(to.dtype, Dtype::Float32 | Dtype::Complex64);
    let factor = Scalar::of_float(factor).convert(if single { Dtype::Float32 } else { Dtype::Float64 })?;
    COPY_SCALED.run(work, &[Value::Array(from), Value::Scalar(factor), Value::Array(to)])
}

/// Replaces each plane, the last two axes with these `sides`, by its Hermitian part. NumPy ignores the rest, and a
/// GPU's library gives an undefined result for it.
pub fn make_hermitian(work: &mut Work, planes: View, sides: [i64; 2]) -> Result<()> {
    let [rows, columns] = sides.map(|side| Value::Scalar(Scalar::new(Dtype::Int64, [side as u64, 0])));
    MAKE_HERMITIAN.run(work, &[rows, columns, Value::Array(planes), Value::Size(planes.layout.count())])
}
