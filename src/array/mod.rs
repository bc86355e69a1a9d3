//! NumPy's operations, which make their own results. Each is a line of kernel text or a short composition, so it runs
//! on every back end and fuses. `table.rs` lists them all.

#[macro_use]
mod table;
#[macro_use]
pub mod ufunc;

pub mod apply;
pub mod arithmetic;
pub mod assignment;
mod context;
pub mod control;
pub mod creation;
pub mod fft;
pub mod format;
pub mod joining;
pub mod pad;
pub mod promotion;
pub mod reduce;
pub mod softmax;
pub mod ufuncs;
pub mod views;

pub use context::{Context, Value};
