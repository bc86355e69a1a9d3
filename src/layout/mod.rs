//! Dtypes, shapes, strides and the arithmetic on them. Pure: no memory is touched here.
#![forbid(unsafe_code)]

mod axes;
mod divisor;
mod dtype;
mod overlap;
mod scalar;
mod space;
mod strided;
mod view;
mod views;

pub use axes::Axes;
pub use divisor::division_magic;
pub use dtype::{Class, Dtype};
pub use scalar::Scalar;
pub use space::{Axis, Space};
pub use strided::{Dims, Layout, MAX_RANK, broadcast_into, checked_count};
pub use view::View;

#[cfg(test)]
mod tests;
