//! Dtypes, shapes, strides and the arithmetic on them. Pure: no memory is touched here.
#![forbid(unsafe_code)]

mod address;
mod axes;
mod divisor;
mod dtype;
mod index;
mod overlap;
mod scalar;
mod space;
mod strided;
mod view;
mod views;

pub use address::Address;
pub use axes::Axes;
pub use divisor::division_magic;
pub use dtype::{Class, Dtype};
pub use index::ViewIndex;
pub use scalar::{Number, Scalar};
pub use space::{Axis, Space};
pub use strided::{Dims, Layout, MAX_RANK, broadcast_into, checked_count};
pub use view::View;

#[cfg(test)]
mod tests;
