//! Which dtype a mixture of dtypes computes in, by the rules of NumPy 2.

use super::context::Value;
use crate::layout::{Class, Dtype};

/// Booleans, integers, real floats and complex floats, in the order in which each can hold the one before.
fn kind(dtype: Dtype) -> u8 {
    match dtype.class() {
        Class::Bool => 0,
        Class::Signed | Class::Unsigned => 1,
        Class::Float => 2,
        Class::Complex => 3,
    }
}

pub fn is_inexact(dtype: Dtype) -> bool {
    matches!(dtype.class(), Class::Float | Class::Complex)
}

/// Arithmetic on 4-bit integers is that of 8-bit ones.
#[inline]
pub fn unpacked(dtype: Dtype) -> Dtype {
    match dtype {
        Dtype::Int4 => Dtype::Int8,
        Dtype::Uint4 => Dtype::Uint8,
        _ => dtype,
    }
}

/// The dtype of a complex number's parts. Any other dtype stays.
pub fn real_part(dtype: Dtype) -> Dtype {
    match dtype {
        Dtype::Complex64 => Dtype::Float32,
        Dtype::Complex128 => Dtype::Float64,
        _ => dtype,
    }
}

/// The narrowest inexact dtype that holds this one.
pub fn inexact(dtype: Dtype) -> Dtype {
    match dtype.bits() {
        _ if is_inexact(dtype) => dtype,
        ..=8 => Dtype::Float16,
        16 => Dtype::Float32,
        _ => Dtype::Float64,
    }
}

/// The dtype of a quotient or a mean: float64 for all that is not inexact.
pub fn fractional(dtype: Dtype) -> Dtype {
    if is_inexact(dtype) { dtype } else { Dtype::Float64 }
}

/// The dtype that a kernel works in between loading and storing this one.
pub fn working(dtype: Dtype) -> Dtype {
    if matches!(dtype, Dtype::Float16 | Dtype::Bfloat16) { Dtype::Float32 } else { dtype }
}

#[inline]
pub fn promote(first: Dtype, second: Dtype) -> Dtype {
    if first == second { first } else { promote_unequal(first, second) }
}

fn promote_unequal(first: Dtype, second: Dtype) -> Dtype {
    let (lower, higher) = if kind(first) <= kind(second) { (first, second) } else { (second, first) };
    if lower == Dtype::Bool {
        return higher;
    }
    if !is_inexact(higher) {
        return promote_integers(lower, higher);
    }
    let bits = real_part(inexact(lower)).bits().max(real_part(higher).bits());
    match (higher.class(), bits) {
        (Class::Complex, 64) => Dtype::Complex128,
        (Class::Complex, _) => Dtype::Complex64,
        (_, 64) => Dtype::Float64,
        (_, 16) if !is_inexact(lower) => higher,
        _ => Dtype::Float32,
    }
}

fn promote_integers(first: Dtype, second: Dtype) -> Dtype {
    if first.class() == second.class() {
        return if first.bits() > second.bits() { first } else { second };
    }
    let (signed, unsigned) = if first.class() == Class::Signed { (first, second) } else { (second, first) };
    match signed.bits().max(2 * unsigned.bits()) {
        8 => Dtype::Int8,
        16 => Dtype::Int16,
        32 => Dtype::Int32,
        64 => Dtype::Int64,
        _ => Dtype::Float64,
    }
}

/// The dtype that a number of this dtype's kind has on its own.
pub fn default_of_kind(dtype: Dtype) -> Dtype {
    [Dtype::Bool, Dtype::Int64, Dtype::Float64, Dtype::Complex128][usize::from(kind(dtype))]
}

/// Each dtype comes with whether it is weak. A weak one counts only if its kind is higher than all the others'.
#[inline]
pub fn result_type(dtypes: impl Iterator<Item = (Dtype, bool)>) -> Dtype {
    let (mut strong, mut weak) = (Dtype::Bool, Dtype::Bool);
    for (dtype, is_weak) in dtypes {
        if !is_weak {
            strong = if strong == Dtype::Bool { dtype } else { promote(strong, dtype) };
        } else if kind(dtype) > kind(weak) {
            weak = dtype;
        }
    }
    if weak == Dtype::Bool || kind(weak) <= kind(strong) {
        strong
    } else if strong.class() == Class::Float {
        promote(strong, Dtype::Complex64)
    } else {
        default_of_kind(weak)
    }
}

#[inline]
pub fn common_dtype(values: &[Value]) -> Dtype {
    result_type(values.iter().map(|value| (value.dtype(), value.is_weak())))
}

/// NumPy's rule "same_kind", which an operation in place must meet.
pub fn is_same_kind(from: Dtype, to: Dtype) -> bool {
    kind(from) <= kind(to) && (from.class(), to.class()) != (Class::Signed, Class::Unsigned)
}
