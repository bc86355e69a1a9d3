//! The generated kernels around a GPU's transforms. The CPU's transforms need none.

use crate::backend::Dialect;
use crate::base::Result;
use crate::kernel::{Builtin, Operand};
use crate::layout::{Dtype, Layout, Scalar, View};
use crate::ops::copy::remember_copy;
use crate::ops::dispatch::submit;
use crate::ops::kernel::Kernel;
use crate::runtime::{Device, Work};

static SCALE: Builtin = Builtin::new("scale", "R factor", "T array", &["array *= factor"]);

static COPY_SCALED: Builtin = Builtin::new("fft_copy_scaled", "T x, R factor", "T y", &["y = x * factor"]);

static MAKE_HERMITIAN: Builtin = Builtin::new(
    "fft_make_hermitian",
    "int64 rows, int64 columns",
    "raw T planes",
    &[include_str!("make_hermitian.hpp")],
);

static WIDEN: Builtin = Builtin::new("fft_widen", "R x, R factor", "T y", &["y = T(x * factor, 0)"]);

static MIRROR_SPECTRUM: Builtin = Builtin::new(
    "fft_mirror_spectrum",
    "raw T stored, int64 length, R factor",
    "T whole",
    &[include_str!("mirror_spectrum.hpp")],
);

/// A complex factor would carry a NaN from an imaginary part that must be ignored into the real one.
fn real_factor(factor: f64, data: Dtype) -> Result<Operand<'static>> {
    let single = matches!(data, Dtype::Float32 | Dtype::Complex64);
    Scalar::of_float(factor).convert(if single { Dtype::Float32 } else { Dtype::Float64 }).map(Operand::Scalar)
}

fn run(work: &mut Work, kernel: &Builtin, operands: &[Operand]) -> Result<()> {
    submit(work, &Kernel::elementwise(kernel.definition()?), operands)
}

/// Which of these kernels a transform needs depends on its layout and its batch, so a bundle needs them all.
pub fn remember_all(device: &Device, input: View, output: View) -> Result<()> {
    if device.dialect == Dialect::Cpu {
        return Ok(());
    }
    let (single, rank) = (matches!(input.dtype, Dtype::Float32 | Dtype::Complex64), input.layout.rank());
    let dtypes = if single { [Dtype::Float32, Dtype::Complex64] } else { [Dtype::Float64, Dtype::Complex128] };
    let (layout, factor) = (Layout::contiguous(&vec![1; rank])?, real_factor(1.0, input.dtype)?);
    let ([real, complex], length) =
        (dtypes.map(|dtype| Operand::Array(View::new(0, dtype, &layout))), Operand::Scalar(Scalar::of_integer(1)));
    let remember = |kernel: &Builtin, operands: &[Operand]| {
        Kernel::elementwise(kernel.definition()?).bind(operands).map(|bound| bound.remember_in_general())
    };
    for view in [input.dtype, output.dtype].map(|dtype| View::new(0, dtype, &layout)) {
        let array = Operand::Array(view);
        remember_copy(device, array, view)?;
        remember(&SCALE, &[factor, array])?;
        remember(&COPY_SCALED, &[array, factor, array])?;
    }
    if input.dtype != output.dtype {
        remember(&WIDEN, &[real, factor, complex])?;
        remember(&MIRROR_SPECTRUM, &[complex, length, factor, complex])?;
        remember(&MAKE_HERMITIAN, &[length, length, complex, Operand::Size(1)])?;
    }
    Ok(())
}

pub fn scale(work: &mut Work, array: View, factor: f64) -> Result<()> {
    run(work, &SCALE, &[real_factor(factor, array.dtype)?, Operand::Array(array)])
}

pub fn copy_scaled(work: &mut Work, from: View, to: View, factor: f64) -> Result<()> {
    run(work, &COPY_SCALED, &[Operand::Array(from), real_factor(factor, to.dtype)?, Operand::Array(to)])
}

/// Fills whole complex rows, the last axis of `to`, from real rows or from the stored half of spectra of odd length.
pub fn widen(work: &mut Work, from: View, to: View, factor: f64) -> Result<()> {
    let factor = real_factor(factor, to.dtype)?;
    if from.dtype != to.dtype {
        return run(work, &WIDEN, &[Operand::Array(from), factor, Operand::Array(to)]);
    }
    let length = Scalar::of_integer(to.layout.shape()[to.layout.rank() - 1]);
    run(work, &MIRROR_SPECTRUM, &[Operand::Array(from), Operand::Scalar(length), factor, Operand::Array(to)])
}

/// Replaces each plane, the last two axes with these `sides`, by its Hermitian part. NumPy ignores the rest, and a
/// GPU's library gives an undefined result for it.
pub fn make_hermitian(work: &mut Work, planes: View, sides: [i64; 2]) -> Result<()> {
    let [rows, columns] = sides.map(|side| Operand::Scalar(Scalar::of_integer(side)));
    run(work, &MAKE_HERMITIAN, &[rows, columns, Operand::Array(planes), Operand::Size(planes.layout.count())])
}
